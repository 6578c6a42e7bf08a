import { once } from 'node:events';
import { connect } from 'node:net';
import * as fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { answer } from '../../src/gateway/modbus/frames.ts';
import { mapAsCsv } from '../../src/gateway/modbus/map.ts';
import { serveModbus } from '../../src/gateway/modbus/server.ts';
import { assignSlots, newSlots } from '../../src/gateway/modbus/slots.ts';
import { testPlant } from '../support/plant.ts';
import { stageRecord } from '../support/records.ts';

function request(unit, functionCode, address, count) {
  return Buffer.of(0, 9, 0, 0, 0, 6, unit, functionCode, address >> 8, address, count >> 8, count);
}

async function served({ plant }) {
  const slots = newSlots();
  assignSlots(slots, plant);
  const server = await serveModbus(plant, slots, { host: '127.0.0.1', port: 0 });
  onTestFinished(server.close);
  const socket = connect(Number(new URL(server.url).port), '127.0.0.1');
  return async (...fields) => (await once(socket.write(request(...fields)) && socket, 'data'))[0].subarray(7);
}

it('serves values, and NaN once their sensor is dead', async () => {
  const world = testPlant();
  world.chain('1', [
    [60, 20],
    [10, 10],
  ]);
  world.pass(1, () => world.hear());
  const ask = await served(world);
  expect((await ask(1, 3, 8, 2)).readFloatBE(2)).toBe(1234.5);
  expect((await ask(255, 4, 412, 2)).readFloatBE(2)).toBeCloseTo(0.3);
  expect((await ask(1, 3, 472, 2)).readFloatBE(2)).toBe(0.25);
  world.pass(6);
  expect((await ask(1, 3, 412, 2)).readFloatBE(2)).toBeNaN();
  expect([...(await ask(1, 3, 399, 2))]).toEqual([3, 4, 255, 255, 0, 5]);
});

it('refuses writes, and reads that cannot be answered', async () => {
  const ask = await served(testPlant());
  expect([...(await ask(1, 6, 1, 0))]).toEqual([0x86, 1]);
  expect([...(await ask(1, 3, 0, 126))]).toEqual([0x83, 3]);
  expect([...(await ask(1, 3, 64_999, 2))]).toEqual([0x83, 2]);
  expect([...(await ask(2, 3, 0, 1))]).toEqual([0x83, 11]);
});

it('continues in the next unit after 325 blocks', async () => {
  const world = testPlant();
  for (let sensor = 2; sensor <= 326; sensor++) world.hear(String(sensor), { noiseFloorDb: sensor });
  world.pass(1);
  expect((await (await served(world))(2, 3, 220, 2)).readFloatBE(2)).toBe(326);
});

it('keeps every address when sensors, assets and rules are added, and gives no register twice', () => {
  const world = testPlant();
  const slots = newSlots();
  const map = () => {
    assignSlots(slots, world.plant);
    return mapAsCsv(world.plant, slots).trim().split('\n');
  };
  world.chain('5', Array(8).fill(Array(8).fill(1)));
  world.judge({ sensor: '5' });
  for (const task of ['a', 'b', 'c', 'd']) {
    world.plant.add('diagnoses', {
      kind: 'diagnosis',
      asset: 'blade',
      sensor: '5',
      task,
      label: 'x',
      probabilities: { x: 1 },
    });
    world.plant.add('stages', stageRecord(1, { asset: 'blade', sensor: '5', task }));
  }
  const before = map();
  world.hear('1', { asset: '=anchor' });
  for (let rule = 0; rule < 40; rule++) world.judge({ rule: `burst-${rule}` });
  const after = map();
  expect(after).toEqual(expect.arrayContaining(before));
  expect(after.join('\n')).toContain(",'=anchor,");
  const registers = after.slice(1).flatMap((row) => {
    const [, address, type] = row.split(',');
    return type === 'float32' ? [+address, +address + 1] : [+address];
  });
  expect(new Set(registers).size).toBe(registers.length);
});

it('answers the same however requests are cut into packets, and never holds more than one', () => {
  const read = (_unit, address, count) => Buffer.alloc(2 * count, address);
  const bytes = Buffer.concat([request(1, 3, 1, 2), request(1, 5, 0, 0), request(1, 4, 7, 125)]);
  const inPieces = fc.property(fc.nat(bytes.length), (cut) => {
    const first = answer(bytes.subarray(0, cut), read);
    const second = answer(Buffer.concat([first.rest, bytes.subarray(cut)]), read);
    expect([...first.replies, ...second.replies]).toEqual(answer(bytes, read).replies);
    expect(first.rest.length).toBeLessThan(12);
  });
  fc.assert(inPieces, { seed: 1 });
  expect(answer(Buffer.from('GET / HTTP/1.1\r\n'), read)).toBeNull();
});

it('counts an active alarm that is raised again, which changes no other register', async () => {
  const world = testPlant();
  world.judge();
  const ask = await served(world);
  const raised = async () => (await ask(1, 3, 220, 1)).readUInt16BE(2);
  expect(await raised()).toBe(1);
  world.judge({ worse: true });
  expect(await raised()).toBe(2);
});

import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { simulateCoupon } from '../../../src/daq/simulator/coupon.ts';
import { samplesOf } from '../../../src/records/samples.ts';
import { freePort } from '../../../src/runtime/kafka/local-broker.ts';
import { startCrackle } from '../../support/background.ts';
import { crackle, readJsonLines, scratchFolder, tryCrackle } from '../../support/command-line.ts';
import { ofKind } from '../../support/drive.ts';
import { describeOnKafka, eventually, newNamespace } from '../../support/kafka.ts';
import { recordsIn, saveWav } from '../../support/recordings.ts';
import { differences } from '../../support/same-records.ts';

const RAW = ['--name', 'blade', '--sample-rate', '1e6', '--volts-per-count', '1e-6'];

/** One second of a simulated sensor. */
async function second(seed) {
  const { source, truth } = simulateCoupon({ seed, durationS: 1, sensors: 1, fails: false });
  const bytes = bytesIn(await recordsIn(source));
  return { bytes, samples: samplesOf({ format: 'int16', samples: bytes }), hits: truth.hits.length };
}

const bytesIn = (records) => Buffer.concat(ofKind(records, 'waveform').map(({ signal }) => signal.samples));

async function startAway(namespace, ...args) {
  const away = ['--brokers', `127.0.0.1:${await freePort()}`, '--namespace', namespace];
  const publisher = startCrackle('publish', '--listen', 0, ...RAW, ...away, ...args);
  onTestFinished(() => publisher.stop('SIGKILL'));
  const [, port] = await publisher.says(/Waiting for samples at .*:(\d+)/);
  return { publisher, daq: connect(Number(port), '127.0.0.1').on('error', () => {}) };
}

describeOnKafka('publish', () => {
  test('standard input arrives whole, under the names of the site file', async () => {
    const kafka = newNamespace();
    const { bytes } = await second(1);
    const site = join(scratchFolder(), 'site.yaml');
    writeFileSync(site, 'assets:\n  turbine:\n    source: blade\n    sensors:\n      root: { channel: 1 }\n');
    const flags = ['-', ...RAW, '--site', site, '--spool', scratchFolder(), ...kafka.flags];
    const publishing = tryCrackle('publish', ...flags);
    publishing.stdin.end(bytes);
    expect(await publishing).toMatchObject({ code: 0 });

    const records = await kafka.allRecords('waveforms');
    expect(bytesIn(records).equals(bytes)).toBe(true);
    expect(records.at(-1)).toMatchObject({ kind: 'end', asset: 'turbine', sensor: 'root' });
    expect(await tryCrackle('publish', ...flags, '--channels', 2)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/declares no sensor on channel 2/),
    });
  });

  test('samples wait on disk while the broker is away, and what does not fit becomes a gap', async () => {
    const kafka = newNamespace();
    const { bytes } = await second(1);
    const spool = ['--spool', scratchFolder()];
    const { publisher, daq } = await startAway(kafka.namespace, ...spool, '--spool-mb', 1);
    daq.end(bytes);
    await publisher.says(/the spool is full/);
    await publisher.says(/Cannot reach a Kafka broker.*Records wait in/);
    expect(await publisher.stop()).toBe(0);

    const publishing = tryCrackle('publish', '-', ...RAW, ...spool, ...kafka.flags);
    publishing.stdin.end();
    expect(await publishing).toMatchObject({ code: 0 });
    const records = await kafka.allRecords('waveforms');
    const kept = bytesIn(records);
    const gap = ofKind(records, 'gap').at(-1);
    expect(kept.length).toBeGreaterThan(0.99e6);
    expect(kept.equals(bytes.subarray(0, kept.length))).toBe(true);
    expect(gap).toMatchObject({ reason: 'overflow', untilUs: records.at(-1).timeUs });
    expect(gap.untilUs - gap.timeUs).toBeGreaterThanOrEqual((bytes.length - kept.length) / 2);
    expect(readdirSync(spool[1])).toEqual([]);
  });

  test('--detect sends the events of a TCP stream and no samples, and a second claim ends the first', async () => {
    const kafka = newNamespace();
    const { bytes, hits } = await second(2);
    const daq = createServer((socket) => daq.close() && socket.end(bytes));
    await once(daq.listen(0, '127.0.0.1'), 'listening');
    const start = (...source) =>
      kafka.start('publish', ...source, ...RAW, '--detect', '--spool', scratchFolder());
    const first = start('--connect', daq.address().port);
    await first.says(/Publishing blade/);
    await eventually(async () => expect((await kafka.allRecords('events')).at(-1).kind).toBe('end'));
    expect(await kafka.exported('events')).toHaveLength(hits);
    expect(await kafka.exported('waveforms')).toEqual([]);

    const [, port] = await first.says(/ECONNREFUSED .*:(\d+)/);
    await start('--listen', 0).says(/Publishing blade/);
    daq.listen(Number(port), '127.0.0.1');
    expect(await first.exited).toBe(1);
    expect(first.output()).toMatch(/Another publisher has claimed the source "blade"/);
  });

  test('a watched folder is sent once, although its publisher is killed', async () => {
    const kafka = newNamespace();
    const folder = scratchFolder();
    const files = await Promise.all([1, 2, 3, 4, 5, 6].map(second));
    for (const [i, { samples }] of files.entries()) await saveWav(join(folder, `${i}.wav`), [samples]);
    const start = () => kafka.start('publish', '--watch', folder, '--settle', 0.2);
    for (const afterMs of [300, 400]) {
      const doomed = start();
      await doomed.says(/Publishing/);
      await sleep(afterMs);
      await doomed.stop('SIGKILL');
    }
    const last = start();
    const all = Buffer.concat(files.map(({ bytes }) => bytes));
    await eventually(async () =>
      expect(bytesIn(await kafka.allRecords('waveforms')).length).toBeGreaterThanOrEqual(all.length),
    );
    expect(await last.stop()).toBe(0);
    expect(bytesIn(await kafka.allRecords('waveforms')).equals(all)).toBe(true);
  });

  test("--detect gives a file's events as the embedded runner does, and once if it is published twice", async () => {
    const kafka = newNamespace();
    const folder = scratchFolder();
    const file = await saveWav(join(folder, 'coupon.wav'), [(await second(3)).samples]);
    await crackle('run', '--input', file, '--out', folder);
    await kafka.publish(file, '--detect');
    expect(await kafka.publish(file, '--detect')).toMatch(/Published 0 /);
    const embedded = readJsonLines(join(folder, 'events.jsonl'));
    expect(embedded.length).toBeGreaterThan(20);
    expect(differences(await kafka.exported('events'), embedded)).toEqual([]);
  });
});

import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import avro from 'avsc';
import { decode, Encoder } from 'cbor-x';
import { describe, expect, test } from 'vitest';
import { unpackModel } from '../../src/models/folder.ts';
import { openModel } from '../../src/models/open-model.ts';
import { avroType } from '../../src/records/avro-types.ts';
import { decodeRecord, learnSchema } from '../../src/runtime/codec.ts';
import { drive, ofKind } from '../support/drive.ts';
import { eventRecord } from '../support/events.ts';
import { FIXTURES, halves, resume } from '../support/release.ts';
import { commandRecord, progressRecord } from '../support/rule-inputs.ts';
import { resonantEvents } from '../support/states.ts';

describe.each(readdirSync(FIXTURES))('what the release in %s stored', (file) => {
  const { records, saved, models } = decode(gunzipSync(readFileSync(new URL(file, FIXTURES))));

  test('has records of every kind that still read the same', () => {
    for (const { message, json } of records) {
      expect(JSON.parse(JSON.stringify(decodeRecord(Buffer.from(message))))).toMatchObject(JSON.parse(json));
    }
  });

  test('has models and state from which a run goes on as if it had never stopped', async () => {
    const [first, second] = await halves();
    const resumed = await resume(second, saved, models);
    const unbroken = await resume([...first, ...second], [], models);
    for (const kind of ['event', 'state', 'diagnosis'])
      expect(ofKind(resumed.records, kind).length).toBeGreaterThan(50);
    expect(ofKind(resumed.records, 'transition').at(-1).counts).toEqual(
      ofKind(unbroken.records, 'transition').at(-1).counts,
    );
    expect(resumed.notices).toEqual(unbroken.notices);
  });
});

describe('the state of a rule in 0.1.0', () => {
  const { saved } = decode(gunzipSync(readFileSync(new URL('0.1.0.cbor.gz', FIXTURES))));
  const cbor = new Encoder({ useRecords: true });
  const origin = { asset: 'simulated-coupon', sensor: '1', runId: 'next' };
  const changed = (key, fields) =>
    saved.map((state) =>
      state.operator === 'loud-hit' && state.key === JSON.stringify(key)
        ? { ...state, value: cbor.encode({ ...cbor.decode(state.value), ...fields }) }
        : state,
    );
  const conditionsAfter = async (states, records) =>
    ofKind((await resume(records, states, [], 'events')).records, 'condition').filter(
      ({ rule }) => rule === 'loud-hit',
    );

  test('gives up the conditions that it was holding back, once', async () => {
    const records = [3, 4].map((seconds) => progressRecord(seconds, origin));
    const times = (await conditionsAfter(saved, records)).map(({ timeUs }) => timeUs);
    expect(times.slice(0, 2)).toEqual([0, 33_517]);
    expect(new Set(times).size).toBe(times.length);
  });

  test('keeps its inhibit, until that is released', async () => {
    const command = commandRecord('inhibit', { asset: origin.asset, seconds: 3600 });
    const states = changed([origin.asset], { inhibit: { command, endUs: null } });
    const loud = (seconds) => eventRecord({ ...origin, timeUs: seconds * 1e6, saturated: true });
    const records = [loud(3), commandRecord('release', { asset: origin.asset }), loud(4)];
    const trips = (await conditionsAfter(states, records)).filter(({ active }) => active);
    expect(trips).toMatchObject([{ timeUs: 4e6 }]);
  });

  test('keeps what has passed of its off-delay', async () => {
    const states = changed([origin.asset, '1'], {
      active: true,
      pending: { sinceUs: 0, runId: 'next' },
      seenUs: 500e6,
    });
    const records = Array.from({ length: 200 }, (_, i) => progressRecord(501 + i, origin));
    expect((await conditionsAfter(states, records)).at(-1)).toMatchObject({ active: false, timeUs: 600e6 });
  });
});

test('a states model of 0.1.0 goes by shape alone, and gives events the states that it gave', async () => {
  const [files] = decode(gunzipSync(readFileSync(new URL('0.1.0.cbor.gz', FIXTURES)))).models;
  const models = [await openModel(unpackModel('a fixture', (name) => files[name]))];
  const peaksHz = [50e3, 135e3, 160e3, 225e3, 360e3, 450e3];
  const events = resonantEvents(6, peaksHz, { bins: 512, binHz: 976.5625 });
  const loud = events.map((event) => ({ ...event, amplitudeDb: 100 }));
  const { output } = await drive({ encode: {}, assign: {} }, loud, { models });
  expect(output.map(({ state, flag, damageMode }) => `${state} ${flag} ${damageMode}`)).toEqual([
    '2 noise null',
    '0 ok matrix cracking',
    '1 ok matrix cracking',
    '2 novel delamination',
    '4 ok fibre breakage',
    '2 novel fibre pullout',
  ]);
});

describe('a record of an earlier schema', () => {
  const without = (name) => {
    const schema = avroType('gap').schema();
    return { ...schema, fields: schema.fields.filter((field) => field.name !== name) };
  };

  test('gets the default of a field that was added since', () => {
    const gap = { kind: 'gap', asset: 'blade', sensor: '1', runId: 'a', timeUs: 5, reason: 'pause' };
    const schema = without('untilUs');
    const message = Buffer.concat([learnSchema(schema), avro.Type.forSchema(schema).toBuffer(gap)]);
    expect({ ...decodeRecord(message) }).toEqual({ ...gap, untilUs: null });
  });

  test('cannot be read if that field has no default', () => {
    expect(() => learnSchema(without('reason'))).toThrow(/reason/);
  });
});

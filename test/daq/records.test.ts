import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { recordsOf } from '../../src/daq/records.ts';
import { isData, MAX_CHUNK_BYTES } from '../../src/records/stream.ts';
import { silent } from '../../src/reporter.ts';
import { countsOf, recordsIn } from '../support/recordings.ts';

const scale = { sampleRateHz: 1e6, voltsPerCount: 1, calibrated: true, fullScaleVolts: null };
const ramp = (length) => Int16Array.from({ length }, (_, i) => i);

async function cut(blocks, { sensors = ['1'], startUs = 0 } = {}) {
  const warnings = [];
  const recording = {
    sensors,
    startUs,
    async *blocks() {
      for (const block of blocks) yield { sensor: '1', scale, offsetUs: 0, ...block };
    },
  };
  const reporter = { ...silent, warn: (message) => warnings.push(message) };
  const records = await recordsIn({
    records: () => recordsOf(recording, { asset: 'a', runId: 'r' }, reporter),
  });
  return { records, waveforms: records.filter(isData), warnings };
}

describe('a continuous signal', () => {
  it('is cut into chunks that hold every sample once', async () => {
    const samples = ramp(300_000);
    const { records, waveforms } = await cut([{ samples }]);
    expect(waveforms.map((one) => one.signal.samples.length)).toEqual([
      MAX_CHUNK_BYTES,
      MAX_CHUNK_BYTES,
      75_712,
    ]);
    expect(waveforms.map((one) => one.timeUs)).toEqual([0, 131_072, 262_144]);
    expect(
      Buffer.concat(waveforms.map((one) => one.signal.samples)).equals(Buffer.from(samples.buffer)),
    ).toBe(true);
    expect(records.at(-1)).toMatchObject({ kind: 'end', timeUs: 300_000 });
  });

  it('has a gap where time jumps, across which the index runs on', async () => {
    const { records } = await cut([
      { samples: ramp(10) },
      { samples: ramp(10), offsetUs: 50, after: 'pause' },
    ]);
    expect(records.slice(1, 3)).toMatchObject([
      { kind: 'gap', timeUs: 10, untilUs: 50, reason: 'pause' },
      { kind: 'waveform', timeUs: 50, firstSampleIndex: 50 },
    ]);
  });

  it('has one gap for each run of NaN, wherever its blocks end', async () => {
    const values = fc.array(fc.constantFrom(1, 2, Number.NaN, Number.POSITIVE_INFINITY), {
      minLength: 1,
      maxLength: 30,
    });
    const property = fc.asyncProperty(values, fc.integer({ min: 1, max: 8 }), async (all, size) => {
      const blocks = [];
      for (let at = 0; at < all.length; at += size) {
        blocks.push({ samples: Float32Array.from(all.slice(at, at + size)), offsetUs: at });
      }
      const { records, waveforms } = await cut(blocks);
      const runs = [
        ...all
          .map((value) => (Number.isFinite(value) ? '.' : 'x'))
          .join('')
          .matchAll(/x+/g),
      ];
      expect(records.filter((one) => one.kind === 'gap').map((gap) => [gap.timeUs, gap.untilUs])).toEqual(
        runs.map((run) => [run.index, run.index + run[0].length]),
      );
      expect(countsOf(waveforms)).toEqual(all.filter(Number.isFinite));
      for (const one of waveforms) expect(one.firstSampleIndex).toBe(one.timeUs);
    });
    await fc.assert(property, { seed: 1 });
  });

  it('is refused when time runs backwards', async () => {
    await expect(cut([{ samples: ramp(10) }, { samples: ramp(10), offsetUs: 5 }])).rejects.toThrow(
      /backwards/,
    );
  });
});

describe('triggered records', () => {
  it('travel in parts when long, and are numbered end to end', async () => {
    const { waveforms } = await cut([
      { samples: ramp(140_000), offsetUs: 7.25, trigger: { pretriggerSamples: 100 } },
      { samples: ramp(5), offsetUs: 500_000, trigger: {} },
    ]);
    const trigger = { totalSamples: 140_000, pretriggerSamples: 100, fractionUs: 0.25 };
    expect(waveforms).toMatchObject([
      { timeUs: 7, firstSampleIndex: 0, trigger: { ...trigger, partOffset: 0 } },
      { timeUs: 7, firstSampleIndex: 131_072, trigger: { ...trigger, partOffset: 131_072 } },
      { timeUs: 500_000, firstSampleIndex: 140_000, trigger: { totalSamples: 5, pretriggerSamples: null } },
    ]);
  });

  it('bring progress to every sensor, also a silent one', async () => {
    const hits = [0.1, 0.2, 3.7].map((s) => ({ samples: ramp(4), offsetUs: s * 1e6, trigger: {} }));
    const { records } = await cut(hits, { sensors: ['1', '2'], startUs: 10_500_000 });
    expect(records.map(({ kind, sensor, timeUs }) => `${kind} ${sensor} ${timeUs}`)).toEqual([
      'progress 1 10000000',
      'progress 2 10000000',
      'waveform 1 10600000',
      'waveform 1 10700000',
      'progress 1 14000000',
      'progress 2 14000000',
      'waveform 1 14200000',
      'end 1 14200004',
      'end 2 14200004',
    ]);
  });

  it('lose their NaN padding, and are left out with a warning if NaN is inside', async () => {
    const rows = [Float32Array.of(1, 2, Number.NaN), Float32Array.of(3, Number.NaN, 4)];
    const { waveforms, warnings } = await cut(rows.map((samples) => ({ samples, trigger: {} })));
    expect(countsOf(waveforms)).toEqual([1, 2]);
    expect(warnings).toEqual([expect.stringContaining('1 records')]);
  });
});

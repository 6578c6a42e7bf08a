/** Simulated spectra, and a states model trained on them, for tests that need no waveforms. */
import { CFRP } from '../../src/models/states/material.ts';
import { StatesModel } from '../../src/models/states/model.ts';
import { trainStatesModel } from '../../src/models/states/train.ts';
import { bytesOf } from '../../src/records/samples.ts';
import { Random } from '../../src/signal/random.ts';
import { PAPER_CHAIN, step } from './rule-inputs.ts';

/** Events whose spectra have one resonance, near each of `peaksHz` in turn. */
export function resonantEvents(
  count,
  peaksHz,
  { seed = 1, bins = 128, binHz = 3906.25, asset = 'coupon' } = {},
) {
  const random = new Random(seed);
  return Array.from({ length: count }, (_, index) => {
    const peakFrequencyHz = peaksHz[index % peaksHz.length] + random.uniform(-6000, 6000);
    const gain = random.uniform(0.1, 10);
    const spectrum = new Float32Array(bins).map(
      (_, bin) =>
        gain * (1 / Math.hypot(1, (bin * binHz - peakFrequencyHz) / 12_000) + random.uniform(0, 0.03)),
    );
    return {
      kind: 'event',
      asset,
      sensor: '1',
      runId: 'run',
      timeUs: index * 1000,
      eventId: `${asset}/${index}`,
      amplitudeDb: 60,
      calibrated: true,
      energyEu: 100,
      peakFrequencyHz,
      spectrumBinHz: binHz,
      spectrum: bytesOf(spectrum),
      signal: {
        format: 'int16',
        samples: Buffer.alloc(0),
        sampleRateHz: 1e6,
        voltsPerCount: 1e-6,
        calibrated: true,
      },
      pretriggerSamples: 0,
      load: null,
      label: null,
    };
  });
}

/** The mean excess of amplitudes whose b-value is 1.5. */
export const TAIL_DB = 20 / Math.LN10 / 1.5;

/**
 * A sensor's events over a life. Their two shapes follow `chain`, and their amplitudes a power law from 45 dB.
 * Each part of the life is a count of events, and what differs in it: `chain`, or `gainDb`.
 */
export function lifeEvents(parts, { seed = 1, ...options } = {}) {
  const random = new Random(seed);
  const count = parts.reduce((sum, [events]) => sum + events, 0);
  const shapes = [150_000, 360_000].map((hz) => resonantEvents(count, [hz], { seed, ...options }));
  const events = [];
  let shape = 0;
  for (const [length, { chain = PAPER_CHAIN, gainDb = 0, ...fields } = {}] of parts) {
    for (let i = 0; i < length; i++) {
      shape = step(random, shape, chain);
      const amplitudeDb = 45 + gainDb + random.exponential(TAIL_DB);
      events.push({ ...shapes[shape][events.length], timeUs: events.length * 1e6, amplitudeDb, ...fields });
    }
  }
  return events;
}

/** By default, matrix cracking as state 0 and fibre breakage as the severe state 1. */
export async function statesModel(events = resonantEvents(200, [150_000, 360_000]), options = {}) {
  return StatesModel.open(await trainStatesModel(events, { material: CFRP, ...options }));
}

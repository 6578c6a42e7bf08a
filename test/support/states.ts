/** Simulated spectra, and a states model trained on them, for tests that need no waveforms. */
import { StatesModel } from '../../src/models/states/model.ts';
import { trainStatesModel } from '../../src/models/states/train.ts';
import { bytesOf } from '../../src/records/samples.ts';
import { Random } from '../../src/signal/random.ts';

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

/** By default, matrix cracking as state 0 and fibre breakage as the severe state 1. */
export async function statesModel(events = resonantEvents(200, [150_000, 360_000]), options = {}) {
  return StatesModel.open(await trainStatesModel(events, options));
}

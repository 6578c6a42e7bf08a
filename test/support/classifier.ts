/** Simulated bursts, and a small classifier trained on them. */
import { Classifier } from '../../src/models/classifier/classifier.ts';
import { trainClassifierModel } from '../../src/models/classifier/train.ts';
import { packSamples } from '../../src/records/samples.ts';
import { Random } from '../../src/signal/random.ts';

export const TONES = { minor: { hz: 90_000 }, severe: { hz: 310_000 } };

/** Events of 256 µs, 32 of them before a decaying tone, that take their label from each of `classes` in turn. */
export function toneEvents(count, { classes = TONES, seed = 1, asset = 'coupon', sampleRateHz = 1e6 } = {}) {
  const random = new Random(seed);
  const kinds = Object.entries(classes);
  return Array.from({ length: count }, (_, index) => {
    const [label, { hz, voltsPerCount = 1e-6 }] = kinds[index % kinds.length];
    const frequencyHz = hz * random.uniform(0.95, 1.05);
    const peak = random.uniform(4000, 8000);
    const samples = new Int16Array(Math.round(256e-6 * sampleRateHz)).map((_, i) => {
      const seconds = Math.max(0, i / sampleRateHz - 32e-6);
      const envelope = Math.exp(-seconds / 60e-6) - Math.exp(-seconds / 5e-6);
      return peak * envelope * Math.sin(2 * Math.PI * frequencyHz * seconds) + 20 * random.normal();
    });
    return {
      kind: 'event',
      asset,
      sensor: '1',
      runId: 'run',
      timeUs: index * 1000,
      eventId: `${asset}/${index}`,
      amplitudeDb: 75,
      energyEu: 100,
      peakFrequencyHz: frequencyHz,
      spectrumBinHz: 1000,
      spectrum: Buffer.alloc(0),
      signal: {
        ...packSamples(samples),
        sampleRateHz,
        voltsPerCount,
        calibrated: true,
        fullScaleVolts: null,
      },
      pretriggerSamples: Math.round(32e-6 * sampleRateHz),
      load: null,
      label,
    };
  });
}

/** By default, tells `minor` from `severe`. */
export async function classifierModel(events = toneEvents(80), settings = {}) {
  return Classifier.open(await trainClassifierModel(events, { epochs: 4, ...settings }));
}

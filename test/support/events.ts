import { describeEvent, eventSettings } from '../../src/operators/describe-event.ts';
import { packSamples } from '../../src/records/samples.ts';

const scale = { sampleRateHz: 1e6, voltsPerCount: 1e-6, calibrated: true, fullScaleVolts: null };
const origin = {
  asset: 'coupon',
  sensor: '1',
  runId: 'run',
  timeUs: 0,
  sampleIndex: 0,
  load: null,
  label: null,
};
const signal = { ...scale, ...packSamples(Int16Array.of(0, 1000, -1000, 0)) };
const event = describeEvent(
  { ...origin, signal, pretriggerSamples: 1, trigger: null },
  eventSettings.parse({}),
);

/** An event of 60 dB and 200 eu, with every field filled in. */
export function eventRecord(fields = {}) {
  return { ...event, ...fields };
}

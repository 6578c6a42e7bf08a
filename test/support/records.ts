/** Small records for tests, with every field filled in. */

const origin = { asset: 'coupon', sensor: '1', runId: 'run', timeUs: 0 };
const summary = { eventId: 'e', amplitudeDb: 60, energyEu: 100, peakFrequencyHz: 150e3, load: null };

export function stateRecord(fields = {}) {
  const model = { modelId: 'model', stateCount: 2, severeFrom: 1 };
  const result = { state: 0, stateName: 'minor', flag: 'ok', loud: false, distance: 0, calibrated: true };
  return { kind: 'state', ...origin, ...summary, ...model, ...result, ...fields };
}

export function gapRecord(fields = {}) {
  return { kind: 'gap', ...origin, untilUs: null, reason: 'missing', ...fields };
}

export function endRecord(fields = {}) {
  return { kind: 'end', ...origin, ...fields };
}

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

/** A classifier's verdict that an event is severe with this probability, and else minor. */
export function diagnosisRecord(severe, fields = {}) {
  const verdict = { label: severe > 0.5 ? 'severe' : 'minor', probability: Math.max(severe, 1 - severe) };
  const model = { modelId: 'model', task: 'severity', probabilities: { minor: 1 - severe, severe } };
  return { kind: 'diagnosis', ...origin, eventId: 'e', ...model, ...verdict, inhibited: false, ...fields };
}

export function stageRecord(severe, fields = {}) {
  const { inhibited: _, ...verdict } = diagnosisRecord(severe);
  return { ...verdict, kind: 'stage', events: 30, ...fields };
}

export function damageRecord(index, fields = {}) {
  return { kind: 'damage', ...origin, modelId: 'model', index, ...fields };
}

/**
 * How two runs' data records differ, in the sense that both runners promise: per sensor (for alarms, per
 * asset and rule) the same records in the same order, discrete fields equal and floats to 1e-5.
 * Empty when they agree.
 */
export function differences(actual, expected, limit = 5) {
  const [ours, theirs] = [byStream(actual), byStream(expected)];
  const found = [];
  for (const key of new Set([...ours.keys(), ...theirs.keys()])) {
    compare(ours.get(key) ?? [], theirs.get(key) ?? [], key, found);
  }
  return found.slice(0, limit);
}

function byStream(records) {
  const streams = new Map();
  for (const record of records) {
    const { kind, asset, sensor, rule, task } = record;
    const key = JSON.stringify(
      kind === 'alarm' ? [asset, rule] : kind === 'location' ? [asset] : [asset, sensor, rule, task],
    );
    if (!streams.has(key)) streams.set(key, []);
    streams.get(key).push(record);
  }
  return streams;
}

function compare(actual, expected, path, found) {
  if (Array.isArray(actual) && actual.length !== expected?.length) {
    found.push(`${path}: ${actual.length} items, expected ${expected?.length}`);
  } else if (Buffer.isBuffer(actual)) {
    if (!actual.equals(expected)) found.push(`${path}: the bytes differ`);
  } else if (actual && expected && typeof actual === 'object') {
    for (const key of Object.keys({ ...actual, ...expected })) {
      compare(actual[key], expected[key], `${path}.${key}`, found);
    }
  } else if (actual !== expected && !areCloseFloats(actual, expected)) {
    found.push(`${path}: ${actual}, expected ${expected}`);
  }
}

function areCloseFloats(a, b) {
  if (typeof a !== 'number' || typeof b !== 'number') return false;
  if (Number.isInteger(a) && Number.isInteger(b)) return false;
  return Math.abs(a - b) <= 1e-5 * Math.max(1, Math.abs(b));
}

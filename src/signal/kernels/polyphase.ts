import { sumLanes } from './lanes';

/**
 * Output i is the filter laid over `samples` from position (first + i) × step − skipped. The filter has
 * `phases` + 1 rows of `taps` floats (a multiple of 16), and positions between two rows are interpolated.
 */
export function polyphase(
  samples: usize,
  skipped: f64,
  filter: usize,
  phases: i32,
  taps: i32,
  step: f64,
  first: f64,
  count: i32,
  output: usize,
): void {
  for (let i = 0; i < count; i++) {
    const position = (first + i) * step - skipped;
    const phase = (position - Math.floor(position)) * phases;
    const between = f32(phase - Math.floor(phase));
    const from = samples + 4 * i32(position);
    const row = filter + 4 * taps * i32(phase);
    let value = dot(from, row, taps);
    if (between > 0) value += between * (dot(from, row + 4 * taps, taps) - value);
    store<f32>(output + 4 * i, value);
  }
}

function dot(x: usize, y: usize, count: i32): f32 {
  let a = f32x4.splat(0);
  let b = a;
  let c = a;
  let d = a;
  for (const end = x + 4 * count; x < end; x += 64, y += 64) {
    a = f32x4.add(a, f32x4.mul(v128.load(x), v128.load(y)));
    b = f32x4.add(b, f32x4.mul(v128.load(x, 16), v128.load(y, 16)));
    c = f32x4.add(c, f32x4.mul(v128.load(x, 32), v128.load(y, 32)));
    d = f32x4.add(d, f32x4.mul(v128.load(x, 48), v128.load(y, 48)));
  }
  return sumLanes(f32x4.add(f32x4.add(a, b), f32x4.add(c, d)));
}

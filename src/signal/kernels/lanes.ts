export function sumLanes(vector: v128): f32 {
  const pairs = f32x4.add(vector, v128.shuffle<i64>(vector, vector, 1, 0));
  return f32x4.extract_lane(pairs, 0) + f32x4.extract_lane(pairs, 1);
}

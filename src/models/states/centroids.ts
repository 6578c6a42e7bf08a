export function squaredDistance(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i] - b[i]) ** 2;
  return sum;
}

/** The paper's equation 4. */
export function nearest(
  centroids: readonly (readonly number[])[],
  point: ArrayLike<number>,
): { index: number; distance: number } {
  let index = 0;
  let least = Infinity;
  for (let i = 0; i < centroids.length; i++) {
    const squared = squaredDistance(centroids[i], point);
    if (squared < least) [index, least] = [i, squared];
  }
  return { index, distance: Math.sqrt(least) };
}

/**
 * Repeats the members of the smaller classes, each a whole number of times, until all classes are about as large.
 * How many examples a class has says how the recordings were made, not how likely it is. A network that learnt
 * those shares would lean the same way at every event, and no pooling of events would take that out.
 */
export function balanced<T extends { readonly truth: number }>(examples: readonly T[]): T[] {
  const sizes = new Map<number, number>();
  for (const { truth } of examples) sizes.set(truth, (sizes.get(truth) ?? 0) + 1);
  const largest = Math.max(...sizes.values());
  return examples.flatMap((example) =>
    new Array<T>(Math.round(largest / (sizes.get(example.truth) ?? largest))).fill(example),
  );
}

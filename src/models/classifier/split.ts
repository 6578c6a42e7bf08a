import type { Random } from '../../signal/random.ts';
import type { Example } from './examples.ts';

type Member = Pick<Example, 'asset' | 'runId' | 'startUs' | 'timeUs' | 'label'>;

export interface Split<T> {
  readonly kept: T[];
  readonly heldOut: T[];
  /** The assets of the recordings that are held out whole. */
  readonly recordings: string[];
  /** The classes that no recording could be spared for, whose latest events are held out instead. */
  readonly sharedClasses: string[];
}

/**
 * Holds out about `share` of the events, as whole recordings: events of one recording resemble each other, so
 * random rows would score far better than new data does. A segment that overlaps a held-out one is on neither side.
 */
export function holdOut<T extends Member>(examples: readonly T[], share: number, random: Random): Split<T> {
  const classes = Map.groupBy(examples, ({ label }) => label);
  const recordings = Map.groupBy(examples, recordingOf);
  const held = new Set<T>();
  const heldByClass = new Map<string, number>();
  const heldOf = (label: string): number => heldByClass.get(label) ?? 0;
  const sizeOf = (label: string): number => classes.get(label)?.length ?? 0;
  const assets = new Set<string>();

  // In order of name first, so that the order of the inputs does not change the choice.
  for (const key of random.shuffled([...recordings.keys()].sort())) {
    const recording = recordings.get(key) ?? [];
    const parts = [...Map.groupBy(recording, ({ label }) => label)];
    const isWanted = parts.some(
      ([label, { length }]) => heldOf(label) === 0 || heldOf(label) + length / 2 <= share * sizeOf(label),
    );
    const leavesEnough = parts.every(
      ([label, { length }]) => heldOf(label) + length <= (2 / 3) * sizeOf(label),
    );
    if (!isWanted || !leavesEnough) continue;
    for (const [label, { length }] of parts) heldByClass.set(label, heldOf(label) + length);
    for (const example of recording) held.add(example);
    assets.add(recording[0].asset);
  }

  const shared = [...classes].filter(([label]) => heldOf(label) === 0);
  for (const [, members] of shared) {
    const count = Math.min(Math.ceil(share * members.length), members.length - 1);
    for (const example of members.toSorted((a, b) => b.timeUs - a.timeUs).slice(0, count)) held.add(example);
  }
  const heldOut = examples.filter((example) => held.has(example));
  const spans = Map.groupBy(heldOut, recordingOf);
  const overlaps = (example: T): boolean =>
    (spans.get(recordingOf(example)) ?? []).some(
      ({ startUs, timeUs }) => startUs < example.timeUs && example.startUs < timeUs,
    );
  return {
    kept: examples.filter((example) => !held.has(example) && !overlaps(example)),
    heldOut,
    recordings: [...assets].sort(),
    sharedClasses: shared.map(([label]) => label),
  };
}

function recordingOf({ asset, runId }: Member): string {
  return JSON.stringify([asset, runId]);
}

/**
 * Finds where to cut a running site's topics so that every transaction lies wholly on one side. Otherwise a stage's
 * state could lack a record that its position has passed, or its results be made twice.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { CrackleError } from '../errors.ts';
import type { Rd } from '../runtime/kafka/client.ts';
import { type Cluster, placeOf } from '../runtime/kafka/cluster.ts';
import { LAYOUT_TOPIC } from '../runtime/kafka/layout.ts';
import type { Offsets } from '../views/log/log.ts';

/** How long to look for a moment at which the whole site is between commits, and for one of each partition. */
const WHOLE_SITE_MS = 10_000;
const EACH_PARTITION_MS = 120_000;
const PAUSE_MS = 10;

export interface Cut {
  /** The first offset that is left out, by partition. */
  readonly ends: Offsets;
  /** If not, `others` are cut up to some seconds before `staged`. What was noted there since is done again. */
  readonly isOneMoment: boolean;
}

/**
 * `staged` are the partitions that stages write. Partition n of one topic feeds only partition n of the next, so each
 * number may be cut at a moment of its own. `others` are those of publishers' notes, checkpoints and the layout.
 */
export async function findCut(
  cluster: Cluster,
  staged: readonly Rd.TopicPartition[],
  others: readonly Rd.TopicPartition[],
): Promise<Cut> {
  const all = [...staged, ...others];
  const numbers = Map.groupBy(staged, ({ partition }) => partition)
    .values()
    .toArray();
  const layout = placeOf({ topic: cluster.named(LAYOUT_TOPIC.name), partition: 0 });
  const endsAt = async (upTo: 'written' | 'committed'): Promise<Offsets> =>
    new Map((await cluster.ranges(all, upTo)).map((range) => [placeOf(range), range.end]));

  let found: Offsets = new Map();
  const startMs = performance.now();
  while (performance.now() - startMs < EACH_PARTITION_MS) {
    // Where these agree, no transaction was open at the first look, and nothing was written until the second.
    const committed = await endsAt('committed');
    const written = await endsAt('written');
    const isStill = (place: Rd.TopicPartition): boolean =>
      committed.get(placeOf(place)) === written.get(placeOf(place));
    const take = (places: readonly Rd.TopicPartition[]): void => {
      for (const place of places.map(placeOf)) found.set(place, committed.get(place) ?? 0);
    };
    if (all.every(isStill)) return { ends: committed, isOneMoment: true };

    // A new layout moves state in every partition, so all that was found before it is void.
    if (found.size === 0 || found.get(layout) !== written.get(layout)) {
      found = new Map();
      take(others);
    } else {
      for (const places of numbers) if (places.every(isStill)) take(places);
    }
    if (found.size === all.length && performance.now() - startMs > WHOLE_SITE_MS)
      return { ends: found, isOneMoment: false };
    await sleep(PAUSE_MS * (1 + Math.random()));
  }
  throw new CrackleError(
    'broker',
    `For ${EACH_PARTITION_MS / 1000} s some partition was never between two commits. ` +
      'Try again when the workers have caught up, or stop them for the backup.',
  );
}

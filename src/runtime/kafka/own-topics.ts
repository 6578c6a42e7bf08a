/** Which of a cluster's topics belong to a namespace, and whether a restore has left them unfinished. */
import { CrackleError } from '../../errors.ts';
import type { Cluster } from './cluster.ts';

/** Empty topics that a restore makes first and last, so that it needs no right to delete unless it is repeated. */
export const RESTORE_BEGUN = 'restore.begun';
export const RESTORE_DONE = 'restore.done';

/** Any other name with a dot is a marker, or belongs to a longer namespace. */
const OWN_NAME = /^(?:(?:changelog\.)?[^.]+|operators\.layout|gateway\.checkpoints)$/;

/** The topics that hold a site's records and state, without the namespace. `topics` is all that the cluster has. */
export function ownTopics(cluster: Cluster, topics: ReadonlyMap<string, number>): string[] {
  const prefix = cluster.named('');
  return [...topics.keys()]
    .flatMap((topic) => (topic.startsWith(prefix) ? topic.slice(prefix.length) : []))
    .filter((name) => OWN_NAME.test(name))
    .sort();
}

export function isHalfRestored(cluster: Cluster, topics: ReadonlyMap<string, number>): boolean {
  return topics.has(cluster.named(RESTORE_BEGUN)) && !topics.has(cluster.named(RESTORE_DONE));
}

export function refuseHalfRestored(cluster: Cluster, topics: ReadonlyMap<string, number>): void {
  if (!isHalfRestored(cluster, topics)) return;
  throw new CrackleError(
    'usage',
    `A restore of the namespace ${cluster.connection.namespace} has not finished. ` +
      'Wait for it, or run `crackle restore` again if it was interrupted.',
  );
}

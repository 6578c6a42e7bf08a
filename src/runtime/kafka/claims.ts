/** A source or a sensor has one live publisher: the last to claim it. */
import type { Cluster } from './cluster.ts';
import { Notebook } from './notes.ts';
import { Transactions } from './transactions.ts';

/** The note that names the process which publishes a source. */
export const OWNER = 'owner';
/** No name of a source holds a NUL. */
const CLAIMS = '\0claims';
const TRANSACTION_MS = 10_000;
const NOTES_PER_COMMIT = 1000;

type Claim = [sensor: string, source: string, id: string];

export interface Claimant {
  readonly cluster: Cluster;
  readonly partitions: number;
  readonly source: string;
  /** Of this process. */
  readonly id: string;
  readonly signal: AbortSignal;
}

/** Aborts what an earlier publisher of this source left open, and shuts that publisher out. */
export function openAs({ cluster, signal }: Claimant, source: string): Promise<Transactions> {
  return Transactions.open(cluster, cluster.named(`publish.${source}`), TRANSACTION_MS, signal);
}

/** Claims sensors by their keys, and gives the other sources that had any of them. */
export async function claimSensors(
  claimant: Claimant,
  transactions: Transactions,
  sensors: readonly string[],
): Promise<string[]> {
  const { cluster, partitions, source, id } = claimant;
  const claims = new Notebook(cluster, partitions, CLAIMS);
  const nameOf = (claim: Claim): string => JSON.stringify(claim);
  // Writing comes first, so that of two publishers that start together the later sees the earlier.
  await transactions.commit(claims.messages(sensors.map((sensor) => [nameOf([sensor, source, id]), true])));
  const all = [...(await claims.read()).keys()].map((name): Claim => JSON.parse(name));
  const ownAt = all.findLastIndex((claim) => claim[2] === id);
  const earlier = all.slice(0, ownAt).filter((claim) => claim[2] !== id && sensors.includes(claim[0]));

  const rivals = new Map(
    earlier.flatMap(([, other, otherId]) => (other === source ? [] : [[other, otherId]])),
  );
  for (const [other, otherId] of rivals) await takeOver(claimant, transactions, other, otherId);
  if (earlier.length > 0)
    await transactions.commit(claims.messages(earlier.map((claim) => [nameOf(claim), null])));
  return [...rivals.keys()];
}

/** Ends the process that claimed a sensor, and takes the notes of its source, so that nothing is sent again. */
async function takeOver(
  claimant: Claimant,
  transactions: Transactions,
  source: string,
  id: string,
): Promise<void> {
  const { cluster, partitions } = claimant;
  const theirs = new Notebook(cluster, partitions, source);
  // A later process of that source may be wired to other sensors, and is left alone.
  if ([id, claimant.id].includes(String((await theirs.read()).get(OWNER)))) {
    await transactions.commit(theirs.messages([[OWNER, claimant.id]]));
    await (await openAs(claimant, source)).close();
  }
  const ours = new Notebook(cluster, partitions, claimant.source);
  const known = await ours.read();
  const missing = [...(await theirs.read())].filter(([name]) => !known.has(name));
  while (missing.length > 0) await transactions.commit(ours.messages(missing.splice(0, NOTES_PER_COMMIT)));
}

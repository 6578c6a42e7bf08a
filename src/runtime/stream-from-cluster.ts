import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Connection } from './kafka/client.ts';
import { type Cluster, withCluster } from './kafka/cluster.ts';

/** `withCluster` for work that yields as it goes. The connection closes when the reader stops, at the end or before. */
export async function* streamFromCluster<T>(
  connection: Connection,
  produce: (cluster: Cluster) => AsyncIterable<T>,
): AsyncGenerator<T> {
  const items = new PassThrough({ objectMode: true });
  const closed = withCluster(connection, (cluster) => pipeline(produce(cluster), items, { end: false })).then(
    () => items.end(),
    (error) => items.destroy(error),
  );
  try {
    yield* items;
  } finally {
    await closed;
  }
}

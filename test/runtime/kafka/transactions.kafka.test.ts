import { expect, onTestFinished, test } from 'vitest';
import { encodeRecord } from '../../../src/runtime/codec.ts';
import { withCluster } from '../../../src/runtime/kafka/cluster.ts';
import { ensureTopics } from '../../../src/runtime/kafka/topics.ts';
import { Transactions } from '../../../src/runtime/kafka/transactions.ts';
import { describeOnKafka, eventually, newNamespace } from '../../support/kafka.ts';

/** Longer than any test waits. */
const QUARTER_HOUR_MS = 900_000;

describeOnKafka('a transaction that is left open', () => {
  test('is aborted after the timeout that was set last', async () => {
    const space = newNamespace();
    await withCluster(space, async (cluster) => {
      await ensureTopics(cluster, [{ name: 'notes', keeps: 'passing' }], 1);
      const { signal } = new AbortController();
      const transactions = await Transactions.open(cluster, space.namespace, QUARTER_HOUR_MS, signal);
      onTestFinished(() => transactions.close());
      const place = { topic: cluster.named('notes'), partition: 0 };
      const note = (version) => ({
        ...place,
        key: 'key',
        value: encodeRecord({ kind: 'changelog', version, state: Buffer.alloc(0) }),
      });
      await transactions.commit([note(1)]);
      await transactions.setTimeoutMs(5000);
      await transactions.commit([note(2)]);

      const dying = {
        get fetcher() {
          throw new Error('The worker dies.');
        },
      };
      await expect(transactions.commit([note(3)], [], dying)).rejects.toThrow('The worker dies.');
      // Three notes, each with the mark that ends its transaction.
      await eventually(async () =>
        expect(await cluster.ranges([place], 'committed')).toMatchObject([{ end: 6 }]),
      );
    });
    expect((await space.allRecords('notes')).map(({ version }) => version)).toEqual([1, 2]);
  });
});

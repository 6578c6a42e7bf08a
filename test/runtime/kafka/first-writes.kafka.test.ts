import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Writer } from '../../../src/gateway/kafka/writer.ts';
import { isData } from '../../../src/records/stream.ts';
import { encodeRecord } from '../../../src/runtime/codec.ts';
import { withCluster } from '../../../src/runtime/kafka/cluster.ts';
import { ensureTopics } from '../../../src/runtime/kafka/topics.ts';
import { Transactions } from '../../../src/runtime/kafka/transactions.ts';
import { crackle, scratchFolder } from '../../support/command-line.ts';
import { HAS_JARS, newNamespace } from '../../support/kafka.ts';
import { startRefusingBroker } from '../../support/refusing-broker.ts';

const numbered = (version, bytes = 0) =>
  encodeRecord({ kind: 'changelog', version, state: Buffer.alloc(bytes) });
const versionsIn = async (space) => (await space.allRecords('notes')).map(({ version }) => version);

describe.skipIf(!HAS_JARS)(
  "when the broker refuses a producer's first write, and would take its second",
  () => {
    let broker: Awaited<ReturnType<typeof startRefusingBroker>>;
    beforeAll(async () => {
      broker = await startRefusingBroker();
      return broker.stop;
    });

    function refusing(topic) {
      const space = newNamespace(broker.address);
      broker.toRefuse.add(`${space.namespace}.${topic}`);
      onTestFinished(() => expect(broker.toRefuse.size).toBe(0));
      return space;
    }

    test('a recording arrives whole and in order', async () => {
      const space = refusing('waveforms');
      const coupon = join(scratchFolder(), 'coupon.wav');
      await crackle('simulate', '--out', coupon, '--duration', 4, '--sensors', 1);
      await space.publish(coupon);
      const times = (await space.allRecords('waveforms')).filter(isData).map(({ timeUs }) => timeUs);
      expect(times).toEqual(Array.from({ length: 31 }, (_, chunk) => 131_072 * chunk));
    });

    test("the gateway's messages arrive in order", async () => {
      const space = refusing('notes');
      await withCluster(space, async (cluster) => {
        await ensureTopics(cluster, [{ name: 'notes', keeps: 'passing' }], 1);
        const writer = await Writer.open(cluster);
        onTestFinished(() => writer.close());
        await writer.write('waveforms', 0, 'key', numbered(0));
        await Promise.all(
          [1, 2, 3].map((n) => sleep(50 * n).then(() => writer.write('notes', 0, 'key', numbered(n)))),
        );
      });
      expect(await versionsIn(space)).toEqual([1, 2, 3]);
    });

    test('a transaction commits all of its messages', async () => {
      const space = refusing('notes');
      await withCluster(space, async (cluster) => {
        await ensureTopics(cluster, [{ name: 'notes', keeps: 'passing' }], 1);
        const transactions = await Transactions.open(
          cluster,
          space.namespace,
          10_000,
          new AbortController().signal,
        );
        onTestFinished(() => transactions.close());
        const place = { topic: cluster.named('notes'), partition: 0, key: 'key' };
        await transactions.commit([1, 2, 3].map((n) => ({ ...place, value: numbered(n, 900_000) })));
      });
      expect(await versionsIn(space)).toEqual([1, 2, 3]);
    });
  },
);

import { expect, onTestFinished, test } from 'vitest';
import { withCluster } from '../../../src/runtime/kafka/cluster.ts';
import { ensureTopics } from '../../../src/runtime/kafka/topics.ts';
import { HAS_JARS, newNamespace } from '../../support/kafka.ts';
import { startRefusingBroker } from '../../support/refusing-broker.ts';

test.skipIf(!HAS_JARS)('a partition does not pass for empty when its leader hangs up', async () => {
  const broker = await startRefusingBroker();
  onTestFinished(broker.stop);
  const space = newNamespace(broker.address);
  await withCluster(space, async (cluster) => {
    await ensureTopics(cluster, [{ name: 'notes', keeps: 'passing' }], 1);
    const place = { topic: cluster.named('notes'), partition: 0 };
    const producer = space.kafkajs.producer();
    await producer.connect();
    await producer.send({ topic: place.topic, messages: [{ value: 'one' }, { value: 'two' }] });
    await producer.disconnect();

    // The first question is for the start, and the second for the end.
    for (const hangUps of [[false, true], [true]]) {
      broker.hangUps.push(...hangUps);
      expect(await cluster.ranges([place], 'written')).toEqual([{ ...place, start: 0, end: 2 }]);
      expect(broker.hangUps).toEqual([]);
    }
  });
});

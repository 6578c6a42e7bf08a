import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { silent } from '../../../src/reporter.ts';
import { closeProducer } from '../../../src/runtime/kafka/client.ts';
import { Cluster, withCluster } from '../../../src/runtime/kafka/cluster.ts';
import { connectOrExplain } from '../../../src/runtime/kafka/connect.ts';
import { startKafka } from '../../../src/runtime/kafka/kafka-process.ts';
import { freePort } from '../../../src/runtime/kafka/local-broker.ts';
import { ensureTopics } from '../../../src/runtime/kafka/topics.ts';
import { scratchFolder } from '../../support/command-line.ts';
import { eventually, HAS_JARS, newNamespace, opened } from '../../support/kafka.ts';

test.skipIf(!HAS_JARS)(
  'with one of three brokers up, a topic gets three replicas or is not made',
  async () => {
    const clusterId = randomBytes(16).toString('base64url');
    const controller = `127.0.0.1:${await freePort()}`;
    async function start(id) {
      const address = `127.0.0.1:${await freePort()}`;
      const settings = {
        'node.id': id,
        'process.roles': id === 1 ? 'broker,controller' : 'broker',
        listeners: `PLAINTEXT://${address}${id === 1 ? `,CONTROLLER://${controller}` : ''}`,
        'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT',
        'controller.quorum.voters': `1@${controller}`,
        'offsets.topic.replication.factor': 3,
      };
      const kafka = await startKafka({ folder: scratchFolder(), clusterId, settings }, silent);
      onTestFinished(() => kafka.stop('SIGKILL'));
      return { ...kafka, address };
    }

    // The others have never started, so the cluster does not know of them.
    const space = newNamespace((await start(1)).address);
    const admin = await opened(space.kafkajs.admin());
    const handle = await connectOrExplain(space);
    await expect(
      ensureTopics(new Cluster(space, handle, { limitMs: 3000 }), []).finally(() => closeProducer(handle)),
    ).rejects.toThrow(/too few replicas/);
    expect(await admin.listTopics()).toEqual([]);

    const others = await Promise.all([start(2), start(3)]);
    await Promise.all(others.map((other) => other.stop()));
    await eventually(async () => expect((await admin.describeCluster()).brokers).toHaveLength(1));
    await withCluster(space, (cluster) => ensureTopics(cluster, [], 2));
    const { topics } = await admin.fetchTopicMetadata({ topics: [`${space.namespace}.waveforms`] });
    expect(topics[0].partitions.map(({ replicas }) => replicas.sort())).toEqual([
      [1, 2, 3],
      [1, 2, 3],
    ]);
  },
);

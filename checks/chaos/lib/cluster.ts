/** Several nodes of Apache Kafka on this machine, which can be stopped and started one by one. */
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { silent } from '../../../src/reporter.ts';
import { type KafkaProcess, startKafka } from '../../../src/runtime/kafka/kafka-process.ts';
import { freePort } from '../../../src/runtime/kafka/local-broker.ts';

export interface LocalCluster {
  readonly brokers: string;
  readonly size: number;
  start(node: number): Promise<void>;
  stop(node: number, how: 'SIGTERM' | 'SIGKILL'): Promise<void>;
}

export async function startCluster(folder: string, size: number): Promise<LocalCluster> {
  const nodes = [...Array(size).keys()];
  const free = new Set<number>();
  while (free.size < 2 * size) free.add(await freePort());
  const addresses = [...free].map((port) => `127.0.0.1:${port}`);
  const clusterId = randomBytes(16).toString('base64url');
  const running: KafkaProcess[] = [];
  const start = async (node: number): Promise<void> => {
    const settings = {
      'node.id': node,
      listeners: `PLAINTEXT://${addresses[node]},CONTROLLER://${addresses[size + node]}`,
      'controller.quorum.voters': nodes.map((id) => `${id}@${addresses[size + id]}`).join(),
      'offsets.topic.replication.factor': size,
      'transaction.state.log.replication.factor': size,
      'transaction.state.log.min.isr': Math.max(1, size - 1),
      'min.insync.replicas': Math.max(1, size - 1),
    };
    running[node] = await startKafka({ folder: join(folder, `broker-${node}`), clusterId, settings }, silent);
  };
  await Promise.all(nodes.map(start));
  return {
    brokers: addresses.slice(0, size).join(),
    size,
    start,
    stop: (node, how) => running[node].stop(how),
  };
}

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { measureBacklogs } from '../../gateway/kafka/backlogs.ts';
import { loadSettings } from '../../gateway/settings.ts';
import type { StreamRecord } from '../../records/stream.ts';
import { silent } from '../../reporter.ts';
import { type Cluster, withCluster } from '../../runtime/kafka/cluster.ts';
import { startLocalBroker } from '../../runtime/kafka/local-broker.ts';
import { readRecords } from '../../runtime/kafka/read-records.ts';
import { committedRanges } from '../../runtime/kafka/read-topic.ts';
import { runGateway } from '../gateway.ts';
import { publish } from '../publish.ts';
import { runKafka } from '../run-kafka.ts';
import type { Rig, RigOptions } from './rig.ts';

const RESULT_TOPICS = ['events', 'states', 'transitions', 'diagnoses', 'alarms'];
const CHECK_MS = 500;
const STILL_CHECKS = 3;

/** Starts a broker, a worker and a gateway. */
export async function kafkaRig({ topology, models, reporter }: RigOptions): Promise<Rig> {
  const data = mkdtempSync(join(tmpdir(), 'crackle-demo-'));
  process.once('exit', () => rmSync(data, { recursive: true, force: true }));
  const broker = await startLocalBroker({ port: 0, data: join(data, 'kafka'), reporter });
  const stop = new AbortController();
  const shared = { brokers: broker.address, namespace: 'demo', partitions: 1, signal: stop.signal, reporter };
  const services = [runKafka({ ...shared, topology, models })];
  const url = new Promise<string>((onDashboard) => {
    const settings = loadSettings(undefined, { dashboard: '0', metrics: '0' });
    services.push(runGateway({ ...shared, topology, settings, data: join(data, 'history'), onDashboard }));
  });
  const running = Promise.all(services.map((service) => service.catch((error) => stop.abort(error))));
  const close = async (): Promise<void> => {
    stop.abort();
    await running;
    await broker.stop();
  };
  const failure = running.then(async (): Promise<never> => {
    await broker.stop();
    throw stop.signal.reason;
  });
  return {
    url: await Promise.race([url, failure]),
    async follow(feed, onRecord) {
      await publish({ ...shared, feeds: [feed] });
      await withCluster(shared, async (cluster) => {
        await workedThrough(cluster);
        for (const topic of RESULT_TOPICS) {
          for await (const batch of readRecords(cluster, await committedRanges(cluster, topic), silent)) {
            for (const record of batch) onRecord(record as StreamRecord);
          }
        }
      });
    },
    async stream(feed) {
      await publish({ ...shared, feeds: [feed], reporter: silent });
    },
    close,
  };
}

/** Waits until no stage has work left, and none has committed for a while. */
async function workedThrough(cluster: Cluster): Promise<void> {
  for (let stillChecks = 0, before = 0; stillChecks < STILL_CHECKS; ) {
    await sleep(CHECK_MS, undefined, { signal: cluster.patience.signal });
    const backlogs = await measureBacklogs(cluster, []);
    const committed = backlogs.reduce((sum, backlog) => sum + backlog.committed, 0);
    const isIdle = committed === before && backlogs.every(({ stuckSinceMs }) => stuckSinceMs === null);
    stillChecks = isIdle ? stillChecks + 1 : 0;
    before = committed;
  }
}

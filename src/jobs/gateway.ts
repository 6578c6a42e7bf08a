/** `crackle gateway`: restores the plant from Kafka, and serves it in each protocol that is turned on. */
import { writeFileSync } from 'node:fs';
import { answerCopyRequests } from '../backup/history-copy.ts';
import type { Site } from '../daq/site.ts';
import { CrackleError, isAbort } from '../errors.ts';
import { startClock } from '../gateway/clock.ts';
import { CommandSender } from '../gateway/command-sender.ts';
import { Health } from '../gateway/health.ts';
import { Dashboard } from '../gateway/http/dashboard.ts';
import { dataflowOnKafka } from '../gateway/kafka/dataflow-status.ts';
import { HistoryFollower } from '../gateway/kafka/history-follower.ts';
import type { Lease } from '../gateway/kafka/lease.ts';
import { GATEWAY_TOPICS, Link } from '../gateway/kafka/link.ts';
import { type Turn, takeTurns } from '../gateway/kafka/turns.ts';
import { mapAsCsv } from '../gateway/modbus/map.ts';
import { type ProtocolOptions, protocolsOf, type Served } from '../gateway/protocols.ts';
import type { Service } from '../gateway/service.ts';
import type { Connection } from '../runtime/kafka/client.ts';
import { type Cluster, withCluster } from '../runtime/kafka/cluster.ts';
import { ensureTopics } from '../runtime/kafka/topics.ts';
import { isReplay } from '../runtime/replay-marker.ts';
import type { Topology } from '../runtime/topology-file.ts';
import { type OutputOptions, writeWhole } from '../storage/whole-output.ts';
import { Plant } from '../views/current/plant.ts';
import { top } from '../views/current/subjects.ts';

interface GatewayJob extends Connection, ProtocolOptions {
  /** Tells the dashboard the operators, the damage bands and the sensors' positions. */
  readonly topology: Topology;
  readonly site?: Site;
  /** The folder of the history. */
  readonly data?: string;
  /** The partition count of a new namespace. */
  readonly partitions?: number;
  readonly signal: AbortSignal;
}

interface Gateway extends Omit<Served, 'dashboard' | 'history'> {
  readonly health: Health;
  /** A replay can be looked at, and calls nobody. */
  readonly isReplayed: boolean;
}

/** What lasts while the gateway takes over or stands by. */
interface Process {
  readonly job: GatewayJob;
  readonly cluster: Cluster;
  readonly partitions: number;
  readonly history: HistoryFollower;
  readonly starts: ReturnType<typeof protocolsOf>;
}

/** Serves until the signal aborts. */
export async function runGateway(job: GatewayJob): Promise<void> {
  const { reporter } = job;
  const starts = protocolsOf(job);
  const stop = new AbortController();
  const signal = AbortSignal.any([job.signal, stop.signal]);
  try {
    await withCluster({ ...job, signal }, async (cluster) => {
      const partitions = await ensureTopics(cluster, GATEWAY_TOPICS, job.partitions);
      const waveformBytes = job.settings.history.waveformGb * 1e9;
      const history = await HistoryFollower.open(cluster, { folder: job.data, waveformBytes }, reporter);
      reporter.info(`History: ${history.folder}`);
      const parts = [
        history.run(signal),
        answerCopyRequests(history.folder, history, signal),
        takeTurns(cluster, history.folder, reporter, signal, (turn) =>
          serve({ job, cluster, partitions, history, starts }, turn),
        ),
      ];
      await Promise.all(parts).finally(() => {
        stop.abort();
        return Promise.allSettled(parts);
      });
    });
  } catch (error) {
    if (!isAbort(error)) throw error;
  }
}

/** Serves from the latest checkpoint until the turn ends. */
async function serve({ job, cluster, partitions, history, starts }: Process, turn: Turn): Promise<void> {
  const { reporter, namespace } = job;
  const { lease } = turn;
  const gateway = await restore(cluster, job, partitions, lease);
  const { plant, link, health, sender, isReplayed } = gateway;
  const dashboard = new Dashboard(
    plant,
    history,
    await dataflowOnKafka(cluster, job.topology, () => link.backlogs),
  );
  const stop = new AbortController();
  const running = link.run(AbortSignal.any([turn.signal, stop.signal]));
  running.catch(() => stop.abort());
  const stopClock = startClock(health, lease && sender, () => {
    const { loss, ...pipeline } = link.pipeline;
    return { ...pipeline, loss: top([loss, history.loss], (one) => one?.atMs) };
  });
  const services: Service[] = [];
  try {
    if (isReplayed) reporter.info(`${namespace} is a replay, so only the dashboard is served.`);
    for (const [name, start] of Object.entries(starts)) {
      if (!start || ((isReplayed || !lease) && name !== 'Dashboard')) continue;
      const service = await start({ ...gateway, dashboard, history });
      services.push(service);
      reporter.info(`${name}: ${service.url}`);
    }
    reporter.info(
      lease
        ? `The gateway serves the namespace ${namespace}.`
        : `This gateway stands by, as one on ${turn.holderHost} has the namespace ${namespace}. ` +
            'Until that one is gone, it serves only the dashboard and the API.',
    );
    await running;
  } finally {
    stopClock();
    stop.abort();
    await Promise.allSettled([running, ...services.map((service) => service.close())]);
  }
}

/** Writes the Modbus map of what the namespace has seen, and of what the site file declares. */
export function exportModbusMap(job: GatewayJob, out: string, options: OutputOptions): Promise<void> {
  return writeWhole(out, options, (draft) =>
    withCluster(job, async (cluster) => {
      const partitions = await ensureTopics(cluster, GATEWAY_TOPICS, job.partitions);
      const { plant, link } = await restore(cluster, job, partitions);
      if (plant.assets.size === 0) {
        throw new CrackleError(
          'usage',
          `The namespace ${job.namespace} has no sensors yet. Declare them with --site.`,
        );
      }
      writeFileSync(draft, mapAsCsv(plant, link.slots));
    }),
  );
}

async function restore(
  cluster: Cluster,
  job: GatewayJob,
  partitions: number,
  lease?: Lease,
): Promise<Gateway> {
  const { settings, site, reporter } = job;
  const plant = new Plant();
  const isReplayed = await isReplay(cluster);
  const link = await Link.open({ cluster, plant, partitions, lease, reporter });
  const health = new Health(plant, {
    ...settings,
    declared: site?.sensors,
    raisesAlarms: lease !== undefined && !isReplayed,
  });
  await link.catchUp();
  return { plant, link, health, sender: new CommandSender(plant, link.send), isReplayed };
}

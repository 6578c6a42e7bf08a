/** A live source's way into Kafka: records and notes on how far it has got, committed together. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { CrackleError, messageOf } from '../../errors.ts';
import type { Reporter } from '../../reporter.ts';
import type { Parcel } from '../spool.ts';
import { claimSensors, OWNER, openAs } from './claims.ts';
import { type Connection, isClientError } from './client.ts';
import { type Cluster, withCluster } from './cluster.ts';
import { NOTES_TOPIC, Notebook, type Notes } from './notes.ts';
import { partitionOf } from './partitioner.ts';
import { RetentionGuard } from './retention-guard.ts';
import { dataTopic, ensureTopics } from './topics.ts';

const RETRY_PAUSE_MS = 1000;

/** Ends work that began with notes which are no longer the latest. */
class NotesChanged extends Error {}

export interface LiveProducer {
  /** The source's notes as they were last committed. */
  readonly notes: Notes;
  deliver(parcel: Parcel, notes: Notes): Promise<void>;
  /** Makes this the one publisher of these sensors. If another had any, the work runs anew with its notes too. */
  claim(sensorKeys: readonly string[]): Promise<void>;
}

export interface LiveProducerOptions extends Connection {
  /** One process at a time publishes under this name. */
  readonly source: string;
  readonly partitions?: number;
  /** Hears that the brokers are away, and is why the work is tried again. Without it that is a failure. */
  readonly onAway?: (reason: string) => void;
  readonly signal: AbortSignal;
  readonly reporter: Reporter;
}

/** Runs `work` to its end. After a lost connection it runs anew, with the notes of the last commit. */
export async function withLiveProducer(
  options: LiveProducerOptions,
  work: (producer: LiveProducer) => Promise<void>,
): Promise<void> {
  const { source, signal, reporter, onAway } = options;
  const id = randomUUID();
  const owners = new Set<unknown>();
  const claimed = new Set<string>();
  let isAway = false;

  const attempt = async (cluster: Cluster): Promise<void> => {
    const partitions = await ensureTopics(cluster, [dataTopic('event'), NOTES_TOPIC], options.partitions);
    const claimant = { cluster, partitions, source, id, signal };
    const notebook = new Notebook(cluster, partitions, source);
    if (owners.size > 0 && !owners.has((await notebook.read()).get(OWNER))) {
      throw new CrackleError(
        'usage',
        `Another publisher has claimed the source "${source}" or one of its sensors. Give each its own --name and sensors.`,
      );
    }
    const transactions = await openAs(claimant, source);
    try {
      const notes = await notebook.read();
      owners.add(notes.get(OWNER)).add(id);
      const retentionGuard = new RetentionGuard(cluster, partitions, reporter);
      const deliver: LiveProducer['deliver'] = async (parcel, changed) => {
        await transactions.commit([
          ...parcel.map(({ topic, asset, value }) => ({
            topic: cluster.named(topic),
            partition: partitionOf(asset, partitions),
            key: asset,
            value,
          })),
          ...notebook.messages(changed),
        ]);
        for (const { topic, value } of parcel)
          if (topic === 'waveforms') await retentionGuard.after(value.length);
      };
      const claim: LiveProducer['claim'] = async (sensorKeys) => {
        const sensors = [...new Set(sensorKeys)].filter((sensor) => !claimed.has(sensor));
        if (sensors.length === 0) return;
        const rivals = await claimSensors(claimant, transactions, sensors);
        for (const sensor of sensors) claimed.add(sensor);
        if (rivals.length === 0) return;
        reporter.warn(
          `${source} takes over sensors of ${rivals.join(' and ')}, and goes on from what was sent there.`,
        );
        throw new NotesChanged();
      };
      await deliver([], new Map([[OWNER, id]]));
      reporter.info(`Publishing ${source} to the namespace ${options.namespace}${isAway ? ' again' : ''}.`);
      isAway = false;
      await work({ notes, deliver, claim });
    } finally {
      await transactions.close();
    }
  };

  for (;;) {
    try {
      return await withCluster(options, attempt);
    } catch (error) {
      if (error instanceof NotesChanged) continue;
      if (!onAway || !(error instanceof CrackleError && isClientError(error.cause))) throw error;
      if (!isAway) onAway(messageOf(error));
      isAway = true;
      await sleep(RETRY_PAUSE_MS, undefined, { signal });
    }
  }
}

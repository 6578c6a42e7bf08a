/** All that the gateway knows, as one message, so that a restart reads little however long the history is. */
import { deflateSync, inflateSync } from 'node:zlib';
import { Encoder } from 'cbor-x';
import { CrackleError } from '../../errors.ts';
import { decodeRecord, encodeRecord } from '../../runtime/codec.ts';
import type { Rd } from '../../runtime/kafka/client.ts';
import type { Cluster } from '../../runtime/kafka/cluster.ts';
import { readRanges } from '../../runtime/kafka/read-topic.ts';
import type { TopicPlan } from '../../runtime/kafka/topics.ts';
import { upgradeAsset } from '../../views/current/first-checkpoint.ts';
import type { AssetView } from '../../views/current/plant.ts';
import { newSlots, type Slots } from '../modbus/slots.ts';
import type { Writer } from './writer.ts';

export const CHECKPOINTS: TopicPlan = { name: 'gateway.checkpoints', keeps: 'latest' };
const VERSION = 2;

export interface Checkpoint {
  readonly assets: readonly AssetView[];
  /** The next offset to read in each partition. The assets show all that came before. */
  readonly offsets: Map<string, number>;
  readonly slots: Slots;
  readonly sparkplugSessions: number;
}

const cbor = new Encoder({ useRecords: true, copyBuffers: true });

export function writeCheckpoint(writer: Writer, checkpoint: Checkpoint): Promise<void> {
  // Kafka limits a message's size before it compresses, and a sensor takes about 5 KB.
  const state = cbor.encode(deflateSync(cbor.encode(checkpoint), { level: 1 }));
  const value = encodeRecord({ kind: 'changelog', version: VERSION, state });
  return writer.write(CHECKPOINTS.name, 0, 'gateway', value);
}

export async function readCheckpoint(cluster: Cluster): Promise<Checkpoint> {
  const topic = cluster.named(CHECKPOINTS.name);
  const last = (await cluster.describe()).partitions.has(topic) && (await lastMessage(cluster, topic));
  if (!last) return { assets: [], offsets: new Map(), slots: newSlots(), sparkplugSessions: 0 };
  const record = last.value && decodeRecord(last.value);
  if (record?.kind === 'changelog' && record.version <= VERSION) {
    const saved: Checkpoint = cbor.decode(inflateSync(cbor.decode(record.state)));
    return record.version === 1 ? { ...saved, assets: saved.assets.map(upgradeAsset) } : saved;
  }
  throw new CrackleError(
    'record',
    `${topic} ends in a checkpoint that this version of Crackle cannot read. Upgrade it.`,
  );
}

/** The topic may end in fragments of a write that broke off, which a reader is not given. */
async function lastMessage(cluster: Cluster, topic: string): Promise<Rd.Message | undefined> {
  const [range] = await cluster.ranges([{ topic, partition: 0 }], 'written');
  let last: Rd.Message | undefined;
  for (let back = 1, start = range.end; !last && start > range.start; back *= 8) {
    start = Math.max(range.start, range.end - back);
    for await (const messages of readRanges(cluster, [{ ...range, start }])) last = messages.at(-1);
  }
  return last;
}

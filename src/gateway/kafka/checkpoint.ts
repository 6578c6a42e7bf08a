/** All that the gateway knows, as one message, so that a restart reads little however long the history is. */
import { deflateSync, inflateSync } from 'node:zlib';
import { Encoder } from 'cbor-x';
import { CrackleError } from '../../errors.ts';
import { decodeRecord, encodeRecord } from '../../runtime/codec.ts';
import type { Outgoing } from '../../runtime/kafka/batch.ts';
import type { Rd } from '../../runtime/kafka/client.ts';
import type { Cluster } from '../../runtime/kafka/cluster.ts';
import { lastMessage } from '../../runtime/kafka/read-topic.ts';
import type { TopicPlan } from '../../runtime/kafka/topics.ts';
import { upgradeAsset } from '../../views/current/first-checkpoint.ts';
import type { AssetView } from '../../views/current/plant.ts';
import { newSlots, type Slots } from '../modbus/slots.ts';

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

export function checkpointMessage(cluster: Cluster, checkpoint: Checkpoint): Outgoing {
  return { ...placeIn(cluster), key: 'gateway', value: checkpointValue(checkpoint) };
}

export function checkpointValue(checkpoint: Checkpoint): Buffer {
  // Kafka limits a message's size before it compresses, and a sensor takes about 5 KB.
  const state = cbor.encode(deflateSync(cbor.encode(checkpoint), { level: 1 }));
  return encodeRecord({ kind: 'changelog', version: VERSION, state });
}

export async function readCheckpoint(cluster: Cluster): Promise<Checkpoint> {
  const place = placeIn(cluster);
  const last =
    (await cluster.describe()).partitions.has(place.topic) && (await lastMessage(cluster, place, 'written'));
  return last
    ? checkpointIn(last)
    : { assets: [], offsets: new Map(), slots: newSlots(), sparkplugSessions: 0 };
}

export function checkpointIn({ topic, value }: Rd.Message): Checkpoint {
  const record = value && decodeRecord(value);
  if (record?.kind === 'changelog' && record.version <= VERSION) {
    const saved: Checkpoint = cbor.decode(inflateSync(cbor.decode(record.state)));
    return record.version === 1 ? { ...saved, assets: saved.assets.map(upgradeAsset) } : saved;
  }
  throw new CrackleError(
    'record',
    `${topic} ends in a checkpoint that this version of Crackle cannot read. Upgrade it.`,
  );
}

function placeIn(cluster: Cluster): Rd.TopicPartition {
  return { topic: cluster.named(CHECKPOINTS.name), partition: 0 };
}

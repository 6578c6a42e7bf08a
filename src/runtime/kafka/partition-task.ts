import { CrackleError, messageOf } from '../../errors.ts';
import type { ModelCatalog } from '../../models/catalog.ts';
import type { DeadLetter } from '../../records/generated.ts';
import { isData, type StreamRecord } from '../../records/stream.ts';
import { decodeRecord, encodeRecord } from '../codec.ts';
import type { Metrics } from '../metrics.ts';
import { type PublishTime, publishTimeUs } from '../silences.ts';
import { Task } from '../task.ts';
import type { Flow, Node } from '../topology.ts';
import type { Batch } from './batch.ts';
import { changelogEntry, changelogKey } from './changelog.ts';
import type { Rd } from './client.ts';
import { type Cluster, placeOf } from './cluster.ts';
import { OperatorFailure, type Quarantine } from './quarantine.ts';
import { changelogOf, DEAD_LETTERS } from './topics.ts';

const DEAD_LETTER_BYTES = 1024 * 1024;

export interface TaskSetting {
  readonly cluster: Pick<Cluster, 'named'>;
  readonly stageName: string;
  readonly models: ModelCatalog;
  readonly metrics: Metrics;
  readonly quarantine: Quarantine;
}

type Fault = Pick<DeadLetter, 'reason' | 'message'> & Partial<DeadLetter>;

/** A flow on one partition: from its messages to messages for the same partition of other topics. */
export class PartitionTask {
  readonly topic: string;
  readonly partition: number;
  readonly task: Task;
  /** The next offset to read. */
  position = 0;
  /** The position in the last transaction. */
  savedPosition = 0;
  readonly #setting: TaskSetting;
  readonly #refusals: { node: Node; record: StreamRecord; error: CrackleError }[] = [];

  constructor(flow: Flow, partition: number, setting: TaskSetting) {
    const { cluster, models, metrics } = setting;
    this.topic = cluster.named(flow.topic);
    this.partition = partition;
    this.#setting = setting;
    this.task = new Task(flow, {
      models,
      reject: (node, record, error) => this.#refusals.push({ node, record, error }),
      notice: (node, what, count) => metrics.notice(node.name, what, count),
      observe: (node, input, output, seconds) => metrics.processed(node.name, input, output, seconds),
    });
  }

  /** `logStart` is the partition's first offset, as far as the consumer knows. */
  async process(messages: readonly Rd.Message[], logStart: number, batch: Batch): Promise<void> {
    const suspects = messages.filter((message) => this.#setting.quarantine.isSuspect(message));
    for (const suspect of suspects) await this.#run([suspect], logStart, batch);
    await this.#run(messages.slice(suspects.length), logStart, batch);
  }

  /** Notes the offsets up to this one as lost, if the position is before it. */
  expireBefore(offset: number, batch: Batch): void {
    if (offset <= this.position) return;
    const { topic, partition, position } = this;
    const message = `Retention removed offsets ${position} to ${offset - 1} before they were read.`;
    const origin = { topic, partition, offset: position, value: null, size: 0, timestamp: Date.now() };
    this.#deadLetter(origin, { reason: 'expired', message }, batch);
    this.position = offset;
  }

  async #run(messages: readonly Rd.Message[], logStart: number, batch: Batch): Promise<void> {
    const origins = new Map<StreamRecord, Rd.Message>();
    for (const message of messages) {
      // Offsets also jump over transaction markers and aborted records, but those are still in the log.
      this.expireBefore(Math.min(message.offset, logStart), batch);
      const record = this.#decode(message, batch);
      if (record) origins.set(record, message);
      batch.tally.read(record, message.timestamp);
      this.position = message.offset + 1;
    }
    if (origins.size === 0) return;

    const [first] = messages;
    const records = [...origins.keys()];
    const publishedUs: PublishTime = (record) =>
      publishTimeUs(this.task.flow.topic, origins.get(record)?.timestamp);
    await this.#setting.models.refresh?.(records);
    try {
      for (const { topic, records: results } of await this.task.process(records, publishedUs)) {
        for (const record of results) this.#write(topic, record, batch);
      }
    } catch (cause) {
      throw this.#failure(messages, cause);
    }
    for (const { node, record, error } of this.#refusals.splice(0)) {
      // What a fused operator refuses was never a message.
      const origin = origins.get(record) ?? { ...first, key: record.asset, value: encodeRecord(record) };
      this.#deadLetter(origin, { reason: 'refused', message: error.message, operator: node.name }, batch);
    }
  }

  /** Adds the state that has changed, and gives the offset that goes with it. */
  save(batch: Batch): Rd.TopicPartitionOffset {
    const changelog = changelogOf(this.#setting.stageName);
    for (const state of this.task.takeChanges()) {
      const entry = changelogEntry(state);
      this.#send(changelog, changelogKey(state), entry && batch.encode(entry), batch);
    }
    this.savedPosition = this.position;
    return { topic: this.topic, partition: this.partition, offset: this.position };
  }

  #failure(messages: readonly Rd.Message[], cause: unknown): Error {
    const where = `${placeOf(this)}, offsets ${messages[0].offset} to ${this.position - 1}`;
    // These are faults of the set-up, which every record would meet.
    if (cause instanceof CrackleError && (cause.code === 'model' || cause.code === 'topology')) {
      return new CrackleError(cause.code, `${where}: ${cause.message}`, { cause });
    }
    this.#setting.quarantine.blame(messages, messageOf(cause));
    return new OperatorFailure(`an operator failed on ${where} (${messageOf(cause)})`, { cause });
  }

  #decode(origin: Rd.Message, batch: Batch): StreamRecord | undefined {
    const { kind } = this.task.flow;
    const verdict = this.#setting.quarantine.verdictOn(origin);
    if (verdict !== undefined) {
      this.#deadLetter(
        origin,
        { reason: 'refused', message: `It makes an operator fail: ${verdict}` },
        batch,
      );
      return undefined;
    }
    try {
      const record = decodeRecord(origin.value ?? Buffer.alloc(0));
      if (record.kind === kind || !isData(record)) return record as StreamRecord;
      throw new Error(`It is a ${record.kind} record, and this topic holds ${kind} records.`);
    } catch (error) {
      this.#deadLetter(origin, { reason: 'undecodable', message: messageOf(error) }, batch);
      return undefined;
    }
  }

  #write(topic: string, record: StreamRecord, batch: Batch): void {
    this.#send(topic, record.asset, batch.encode(record), batch);
    batch.tally.wrote(record);
  }

  #deadLetter({ offset, key, value, timestamp = 0 }: Rd.Message, fault: Fault, batch: Batch): void {
    const letter: DeadLetter = {
      kind: 'dead_letter',
      stage: this.#setting.stageName,
      operator: null,
      topic: this.topic,
      partition: this.partition,
      offset,
      key: key?.toString().slice(0, 1000) ?? null,
      appendTimeUs: timestamp * 1000,
      value: value?.subarray(0, DEAD_LETTER_BYTES) ?? null,
      ...fault,
    };
    batch.tally.deadLetters.push({ ...letter, value: null });
    this.#send(DEAD_LETTERS, letter.key, encodeRecord(letter), batch);
  }

  #send(name: string, key: string | null, value: Buffer | null, batch: Batch): void {
    batch.add({ topic: this.#setting.cluster.named(name), partition: this.partition, key, value });
  }
}

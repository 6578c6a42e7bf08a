import { CrackleError, messageOf } from '../../errors.ts';
import type { ModelCatalog } from '../../models/catalog.ts';
import type { DeadLetter } from '../../records/generated.ts';
import { isData, type StreamRecord } from '../../records/stream.ts';
import { decodeRecord, encodeRecord } from '../codec.ts';
import type { Metrics } from '../metrics.ts';
import { type PublishTime, publishTimeUs } from '../silences.ts';
import { sharedStore, Task } from '../task.ts';
import type { Flow, Node } from '../topology.ts';
import type { Batch } from './batch.ts';
import {
  broughtStore,
  type Changelog,
  changelogEntry,
  changelogKey,
  copyOfStore,
  restoreState,
} from './changelog.ts';
import type { Rd } from './client.ts';
import { type Cluster, placeOf } from './cluster.ts';
import { type Layout, placementOf } from './layout.ts';
import { nextOffset, positionEntry, positionKey, savedPosition } from './position.ts';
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
  /** The position that both the changelog and the group have, if they agree. */
  #savedPosition?: number;
  /** The next offset of each operator that waits for the others to reach it. */
  #ahead = new Map<string, number>();
  #layoutNumber = 0;
  /** State that was restored from other keys than its own, until it is saved. */
  #copies: Changelog = new Map();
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

  get hasMoved(): boolean {
    return this.position !== this.#savedPosition;
  }

  /** Takes up the state and the position of the last commit. */
  resume(layout: Layout, changelog?: Changelog, groupOffset = 0): void {
    const { flow } = this.task;
    const saved = savedPosition(flow.topic, changelog);
    const operators = flow.nodes.map(({ name }) => {
      const placement = placementOf(name, layout);
      if (!placement) throw new RangeError(`The layout lacks ${name}`);
      const offset = nextOffset(placement, this.partition, saved, groupOffset);
      return { name, offset, isNewHere: placement.isMoved && placement.since > saved.layout };
    });
    const [last] = operators.toSorted(
      (a, b) => a.offset - b.offset || Number(a.isNewHere) - Number(b.isNewHere),
    );
    // The flow goes back for an operator that is behind. An inhibit given since must not cover what that has yet to read.
    if (last.isNewHere)
      this.#copies = copyOfStore(broughtStore(last.name), changelog, sharedStore(flow.topic), changelog);
    restoreState(this.task, new Map([...(changelog ?? []), ...this.#copies]));
    this.position = last.offset;
    this.#ahead = new Map(Object.entries(saved.ahead));
    for (const { name, offset } of operators) this.#ahead.set(name, offset);
    // The position itself can go back, in a topic that was made anew, and nobody may wait for it then.
    this.#ahead = new Map(this.#waiting);
    this.#layoutNumber = layout.number;
    // Otherwise the first commit mends the one that is wrong, even if no message comes.
    if (saved.offset === groupOffset) this.#savedPosition = groupOffset;
  }

  /** `logStart` is the partition's first offset, as far as the consumer knows. */
  async process(messages: readonly Rd.Message[], logStart: number, batch: Batch): Promise<void> {
    const suspects = messages.filter((message) => this.#setting.quarantine.isSuspect(message));
    for (const suspect of suspects) await this.#run([suspect], logStart, batch);
    let rest = messages.slice(suspects.length);
    for (const joinsAt of this.#waiting.map(([, offset]) => offset).sort((a, b) => a - b)) {
      const before = rest.filter(({ offset }) => offset < joinsAt);
      await this.#run(before, logStart, batch);
      rest = rest.slice(before.length);
    }
    await this.#run(rest, logStart, batch);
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

  get #waiting(): [name: string, offset: number][] {
    return [...this.#ahead].filter(([, offset]) => offset > this.position);
  }

  async #run(messages: readonly Rd.Message[], logStart: number, batch: Batch): Promise<void> {
    const origins = new Map<StreamRecord, Rd.Message>();
    for (const message of messages) {
      // Offsets also jump over transaction markers and aborted records, but those are still in the log.
      this.expireBefore(Math.min(message.offset, logStart), batch);
      const record = this.#decode(message, batch);
      if (record) origins.set(record, message);
      batch.counts.read(record, message.timestamp);
      this.position = message.offset + 1;
    }
    if (origins.size === 0) return;

    const [first] = messages;
    const records = [...origins.keys()];
    const nodes = this.task.flow.nodes.filter(({ name }) => (this.#ahead.get(name) ?? 0) <= first.offset);
    const publishedUs: PublishTime = (record) =>
      publishTimeUs(this.task.flow.topic, origins.get(record)?.timestamp);
    await this.#setting.models.refresh?.(records);
    try {
      for (const { topic, records: results } of await this.task.process(records, publishedUs, nodes)) {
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

  /** Adds the state that has changed and the position that goes with it, and gives the offset for the group. */
  save(batch: Batch): Rd.TopicPartitionOffset {
    const changelog = changelogOf(this.#setting.stageName);
    for (const [key, { value }] of this.#copies) this.#send(changelog, key, value, batch);
    this.#copies = new Map();
    for (const state of this.task.takeChanges()) {
      const entry = changelogEntry(state);
      this.#send(changelog, changelogKey(state), entry && batch.encode(entry), batch);
    }
    const position = {
      offset: this.position,
      ahead: Object.fromEntries(this.#waiting),
      layout: this.#layoutNumber,
    };
    this.#send(changelog, positionKey(this.task.flow.topic), batch.encode(positionEntry(position)), batch);
    this.#savedPosition = this.position;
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
    batch.counts.wrote(topic, record);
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
    batch.counts.deadLetters.push({ ...letter, value: null });
    this.#send(DEAD_LETTERS, letter.key, encodeRecord(letter), batch);
  }

  #send(name: string, key: string | null, value: Buffer | null, batch: Batch): void {
    batch.add({ topic: this.#setting.cluster.named(name), partition: this.partition, key, value });
  }
}

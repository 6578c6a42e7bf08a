/** The `models` topic of a namespace: the model folders, and the promotions that say which are live. */
import { randomUUID } from 'node:crypto';
import { CrackleError } from '../../errors.ts';
import { type ModelFolder, unpackModel } from '../../models/folder.ts';
import { Promotions } from '../../models/promotions.ts';
import type { Promotion, StoredModel } from '../../records/generated.ts';
import { bytesOf } from '../../records/samples.ts';
import { type Reporter, silent } from '../../reporter.ts';
import type { Cluster } from '../kafka/cluster.ts';
import { Publisher } from '../kafka/publisher.ts';
import { readRecords } from '../kafka/read-records.ts';
import { ensureTopics, type TopicPlan } from '../kafka/topics.ts';

export const MODELS_TOPIC: TopicPlan = { name: 'models', keeps: 'latest' };
/** Everything is in one partition, so that a model comes before its promotion and all readers see one order. */
const PARTITION = 0;

export class ModelRegistry {
  readonly promotions = new Promotions();
  readonly #cluster: Cluster;
  readonly #reporter: Reporter;
  readonly #stored = new Map<string, StoredModel['files']>();
  #exists = false;
  #position = 0;

  /** A namespace without the topic has no models. */
  static async read(cluster: Cluster, reporter: Reporter = silent): Promise<ModelRegistry> {
    const registry = new ModelRegistry(cluster, reporter);
    await registry.catchUp();
    return registry;
  }

  private constructor(cluster: Cluster, reporter: Reporter) {
    this.#cluster = cluster;
    this.#reporter = { ...reporter, progress: silent.progress };
  }

  get modelIds(): string[] {
    return [...this.#stored.keys()];
  }

  /** Reads what was written since the last call, and tells whether there was anything. One call at a time. */
  async catchUp(): Promise<boolean> {
    const cluster = this.#cluster;
    const topic = cluster.named(MODELS_TOPIC.name);
    this.#exists ||= (await cluster.describe()).partitions.has(topic);
    if (!this.#exists) return false;
    const [range] = await cluster.ranges([{ topic, partition: PARTITION }], 'committed');
    if (range.end <= this.#position) return false;

    // Nothing is applied until all is read, so that a failure halfway applies nothing twice.
    const unread = { ...range, start: Math.max(range.start, this.#position) };
    const records = [];
    for await (const batch of readRecords(cluster, [unread], this.#reporter)) records.push(...batch);
    for (const record of records) {
      if (record.kind === 'stored_model') this.#stored.set(record.modelId, record.files);
      if (record.kind === 'promotion') this.promotions.add(record);
    }
    this.#position = range.end;
    return true;
  }

  /** Refuses a model that is missing or damaged. */
  folder(id: string): ModelFolder {
    const where = `Model ${id} in namespace ${this.#cluster.connection.namespace}`;
    const files = this.#stored.get(id);
    const folder = files && unpackModel(where, (name) => files[name]);
    if (folder?.id !== id)
      throw new CrackleError('model', `${where} is missing. Promote it from its folder.`);
    return folder;
  }

  folderIfStored(id: string): ModelFolder | undefined {
    return this.#stored.has(id) ? this.folder(id) : undefined;
  }

  /** Writes the folders, then the entries, and reads them back. */
  async append(
    entries: readonly Omit<Promotion, 'kind'>[],
    folders: readonly ModelFolder[] = [],
  ): Promise<void> {
    await ensureTopics(this.#cluster, [MODELS_TOPIC]);
    const publisher = await Publisher.open(this.#cluster, 1);
    const write = (key: string, record: StoredModel | Promotion): Promise<number> =>
      publisher.write(MODELS_TOPIC.name, PARTITION, key, record);
    try {
      for (const folder of folders) {
        const files = Object.fromEntries([...folder.files].map(([name, bytes]) => [name, bytesOf(bytes)]));
        await write(`model/${folder.id}`, { kind: 'stored_model', modelId: folder.id, files });
      }
      // Each has a key of its own, so that compaction keeps the history that rollbacks need.
      for (const entry of entries) await write(`promotion/${randomUUID()}`, { kind: 'promotion', ...entry });
      await publisher.flush();
    } finally {
      await publisher.close();
    }
    await this.catchUp();
  }
}

/**
 * The offsets that the namespace's stages have committed. A consumer of each group asks, without joining it:
 * librdkafka aborts the process when it retries the admin request for this while a broker restarts.
 */
import { call, clientError, patiently, type Rd, rdkafka } from './client.ts';
import { type Cluster, partitionsOf } from './cluster.ts';
import { Fetcher } from './fetcher.ts';

export type GroupOffset = Rd.TopicPartitionOffset & { group: string };

type GroupList = { groups: Rd.GroupOverview[]; errors: Rd.LibrdKafkaError[] };

export class GroupOffsets {
  readonly #cluster: Cluster;
  readonly #askers = new Map<string, Fetcher>();
  #admin?: Rd.IAdminClient;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** `partitions` is how many each topic of the cluster has. */
  async read(partitions: ReadonlyMap<string, number>): Promise<GroupOffset[]> {
    const { patience } = this.#cluster;
    const places = [...partitions].flatMap(([topic, count]) =>
      this.#isOurs(topic) ? partitionsOf(topic, count) : [],
    );
    const offsets: GroupOffset[] = [];
    for (const { groupId: group } of (await this.#list()).groups) {
      const consumer = await this.#asker(group);
      const found = await patiently(patience, (timeout) =>
        call<Rd.TopicPartitionOffset[]>((done) => consumer.committed(places, timeout, done)),
      );
      offsets.push(...found.filter(({ offset }) => offset >= 0).map((offset) => ({ ...offset, group })));
    }
    return offsets;
  }

  /** The groups that a worker is in, or was in so lately that the brokers do not know better. */
  async withMembers(): Promise<string[]> {
    const groups = await patiently(this.#cluster.patience, async () => {
      const { groups, errors } = await this.#list();
      if (errors.length === 0) return groups;
      throw clientError('ERR__TRANSPORT', `a broker did not list its groups (${errors[0].message})`);
    });
    const { EMPTY, DEAD } = rdkafka().ConsumerGroupStates;
    return groups.filter(({ state }) => state !== EMPTY && state !== DEAD).map(({ groupId }) => groupId);
  }

  close(): Promise<unknown> {
    return Promise.all([...this.#askers.values()].map((fetcher) => fetcher.close()));
  }

  async #list(): Promise<GroupList> {
    this.#admin ??= rdkafka().AdminClient.createFrom(await this.#asker(this.#cluster.named('reader')));
    const admin = this.#admin;
    const { groups, errors } = await patiently(this.#cluster.patience, (timeout) =>
      call<GroupList>((done) => admin.listGroups({ timeout }, done)),
    );
    return { groups: groups.filter(({ groupId }) => this.#isOurs(groupId)), errors };
  }

  /** A further dot marks a changelog, or what belongs to a longer namespace. */
  #isOurs(name: string): boolean {
    const prefix = this.#cluster.named('');
    return name.startsWith(prefix) && !name.includes('.', prefix.length);
  }

  async #asker(group: string): Promise<Rd.KafkaConsumer> {
    // Reading committed data would also mean waiting for offsets that an open transaction holds.
    const settings = { 'group.id': group, 'isolation.level': 'read_uncommitted' } as const;
    const fetcher = this.#askers.get(group) ?? (await Fetcher.open(this.#cluster, settings));
    this.#askers.set(group, fetcher);
    return fetcher.consumer;
  }
}

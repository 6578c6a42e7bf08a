import { setImmediate } from 'node:timers/promises';
import { call, clientError, isError, patiently, type Rd } from './client.ts';
import { type Cluster, placeOf } from './cluster.ts';
import { Fetcher } from './fetcher.ts';

/** The shortest that brokers allow by default. A dead worker's partitions move after this. */
const SESSION_MS = 6000;
/** A stage that reads nothing for this long loses its partitions, although its client still sends heartbeats. */
const STUCK_MS = 90_000;

/** The group takes all of a member's partitions back before it shares them out again. */
export type Rebalance = { type: 'assign'; partitions: Rd.TopicPartition[] } | { type: 'revoke' };

/** A stage's place in its consumer group. The group waits while a rebalance is unanswered. */
export class Membership {
  readonly fetcher: Fetcher;
  rebalance?: Rebalance;
  readonly #cluster: Cluster;
  #leaving = false;

  static async join(cluster: Cluster, group: string, topics: string[]): Promise<Membership> {
    const fetcher = await Fetcher.open(cluster, {
      'group.id': group,
      'partition.assignment.strategy': 'range',
      'session.timeout.ms': SESSION_MS,
      'heartbeat.interval.ms': 500,
      'max.poll.interval.ms': STUCK_MS,
      // Having a callback is what makes the client wait for an answer.
      rebalance_cb: () => {},
    });
    const membership = new Membership(cluster, fetcher);
    fetcher.consumer.subscribe(topics);
    return membership;
  }

  private constructor(cluster: Cluster, fetcher: Fetcher) {
    this.#cluster = cluster;
    this.fetcher = fetcher;
    fetcher.consumer.on('rebalance', (event, partitions) => {
      const assigns = isError(event, 'ERR__ASSIGN_PARTITIONS');
      this.rebalance = assigns ? { type: 'assign', partitions } : { type: 'revoke' };
      if (this.#leaving && !assigns) this.release();
      fetcher.wake();
    });
  }

  /** Fails once the group has given up on this member, as it does after a long pause or outage. */
  checkStanding(): void {
    if ((this.fetcher.consumer as Rd.KafkaConsumer & { assignmentLost(): boolean }).assignmentLost()) {
      throw clientError('ERR__ASSIGNMENT_LOST', 'it lost touch with its group');
    }
  }

  /** The group's offsets. The broker answers only when no open transaction could still change them. */
  committedOffsets(partitions: Rd.TopicPartition[]): Promise<Map<string, number | undefined>> {
    return patiently({ ...this.#cluster.patience, limitMs: 90_000 }, async (timeout) => {
      if (partitions.length === 0) return new Map();
      const offsets = await call<(Rd.TopicPartitionOffset | Error)[]>((done) =>
        this.fetcher.consumer.committed(partitions, timeout, done),
      );
      return new Map(
        offsets.map((found) => {
          if (found instanceof Error) throw clientError('ERR_UNSTABLE_OFFSET_COMMIT', found.message);
          return [placeOf(found), found.offset];
        }),
      );
    }).catch((error: unknown) => {
      if (!isError(error, 'ERR__TIMED_OUT', 'ERR_UNSTABLE_OFFSET_COMMIT')) throw error;
      throw clientError(
        'ERR__TIMED_OUT',
        'its offsets did not settle. If the brokers are up, look for a hanging transaction',
      );
    });
  }

  /** Answers an assignment. */
  accept(offsets: Rd.TopicPartitionOffset[]): void {
    this.rebalance = undefined;
    this.fetcher.consumer.assign(offsets);
  }

  /** Answers a revocation. */
  release(): void {
    this.rebalance = undefined;
    this.fetcher.consumer.unassign();
  }

  /**
   * Closing waits for the answer to a revocation that it causes, but not to a rebalance that was under way. A late
   * answer to that one would meet a client that is being destroyed, so such rebalances are settled first.
   */
  async leave(): Promise<void> {
    this.#leaving = true;
    this.fetcher.consumer.unsubscribe();
    if (this.rebalance?.type === 'revoke') this.release();
    await this.fetcher.poll(0).catch(() => {});
    await setImmediate();
    await this.fetcher.close();
  }
}

/** The gateway's side of Kafka: it restores and follows the plant, sends commands, and keeps what it has raised. */
import { setTimeout as sleep } from 'node:timers/promises';
import { CrackleError, messageOf } from '../../errors.ts';
import { COMMAND_TOPICS } from '../../records/commands.ts';
import type { Alarm, Command } from '../../records/generated.ts';
import { RESULT_KINDS } from '../../records/kinds.ts';
import type { Reporter } from '../../reporter.ts';
import { encodeRecord } from '../../runtime/codec.ts';
import { isClientError } from '../../runtime/kafka/client.ts';
import type { Cluster } from '../../runtime/kafka/cluster.ts';
import { commitCommands } from '../../runtime/kafka/commit-commands.ts';
import { partitionOf } from '../../runtime/kafka/partitioner.ts';
import { ReaderOffsets } from '../../runtime/kafka/reader-offsets.ts';
import { DEAD_LETTERS, dataTopic, type TopicPlan } from '../../runtime/kafka/topics.ts';
import { isHealthRule } from '../../views/current/health-rules.ts';
import type { Plant } from '../../views/current/plant.ts';
import type { Pipeline } from '../health.ts';
import { assignSlots, type Slots } from '../modbus/slots.ts';
import { type Backlog, measureBacklogs } from './backlogs.ts';
import { CHECKPOINTS, type Checkpoint, checkpointMessage, readCheckpoint } from './checkpoint.ts';
import { Follower } from './follower.ts';
import { LEASE_TOPIC, type Lease } from './lease.ts';
import { Writer } from './writer.ts';

/** They are made now, so that one which a worker starts to write later is followed too. */
export const GATEWAY_TOPICS: readonly TopicPlan[] = [
  ...RESULT_KINDS.map((kind) => dataTopic(kind)),
  { name: DEAD_LETTERS, keeps: 'passing' },
  CHECKPOINTS,
  LEASE_TOPIC,
];

const MEASURE_MS = 1000;
const SAVE_CHECK_MS = 200;
const CHECKPOINT_MS = 30_000;
/** After this long without an answer, a command is refused at once. */
const UNREACHABLE_MS = 5000;

interface LinkSetting {
  readonly cluster: Cluster;
  readonly plant: Plant;
  readonly partitions: number;
  readonly lease?: Lease;
  readonly reporter: Reporter;
}

export class Link {
  readonly slots: Slots;
  readonly sparkplugSessions: { count: number; onChange(): void };
  backlogs: readonly Backlog[] = [];
  readonly #cluster: Cluster;
  readonly #plant: Plant;
  readonly #partitions: number;
  readonly #follower: Follower;
  readonly #lease?: Lease;
  readonly #reporter: Reporter;
  /** Health alarms that are not in their topic yet. */
  readonly #outbox: Alarm[] = [];
  #writer?: Writer;
  #answeredAtMs = Date.now();
  #saveByMs = 0;

  /** Gives the plant what the last gateway knew. Without the lease, it only passes people's commands on. */
  static async open(setting: LinkSetting): Promise<Link> {
    return new Link(setting, await readCheckpoint(setting.cluster));
  }

  private constructor({ cluster, plant, partitions, lease, reporter }: LinkSetting, saved: Checkpoint) {
    this.#lease = lease;
    this.#cluster = cluster;
    this.#plant = plant;
    this.#partitions = partitions;
    this.#reporter = reporter;
    this.#follower = new Follower(cluster, plant, saved.offsets, reporter);
    this.#follower.raisesHealthAlarms = lease !== undefined;
    this.slots = saved.slots;
    this.sparkplugSessions = { count: saved.sparkplugSessions, onChange: () => this.#saveSoon() };
    plant.restore(saved.assets);
    plant.on('alarm', (alarm) => {
      if (!lease || !isHealthRule(alarm.rule)) return;
      this.#outbox.push(alarm);
      this.#saveSoon();
    });
  }

  get pipeline(): Pipeline {
    const stalls = this.backlogs.flatMap(({ stage, topic, partition, stuckSinceMs }) => {
      if (stuckSinceMs === null) return [];
      const holds = (asset: string): boolean => partitionOf(asset, this.#partitions) === partition;
      return {
        stage: stage ? `the stage ${stage}` : `the stage that reads ${topic}`,
        sinceMs: stuckSinceMs,
        holds,
      };
    });
    return { answeredAtMs: this.#answeredAtMs, stalls, loss: this.#follower.loss };
  }

  async catchUp(): Promise<void> {
    // Declared sensors take their Modbus blocks in the order of the site file, whichever reports first.
    assignSlots(this.slots, this.#plant);
    await this.#follower.catchUp();
    assignSlots(this.slots, this.#plant);
    this.#answeredAtMs = Date.now();
  }

  /** Runs until the signal aborts, and then saves what it knows. */
  async run(signal: AbortSignal): Promise<void> {
    const writer = await Writer.open(this.#cluster);
    this.#writer = writer;
    const groups = new ReaderOffsets(this.#cluster);
    const loops = [
      this.#repeat(MEASURE_MS, signal, () => this.#follower.follow(signal)),
      this.#repeat(MEASURE_MS, signal, () => this.#measure(groups)),
      this.#repeat(SAVE_CHECK_MS, signal, () => this.#saveIfDue()),
    ];
    try {
      await Promise.all(loops);
      this.#saveSoon();
      await this.#saveIfDue().catch((error) =>
        this.#reporter.warn(`could not save the gateway's state: ${messageOf(error)}`),
      );
    } finally {
      this.#writer = undefined;
      await Promise.all([writer.close(), groups.close()]);
    }
  }

  readonly send = async (command: Command): Promise<void> => {
    try {
      if (Date.now() - this.#answeredAtMs > UNREACHABLE_MS) throw new Error('it does not answer');
      const [topic, ...others] = COMMAND_TOPICS[command.action];
      if (others.length === 0) await this.#write(topic, command);
      else await commitCommands(this.#cluster, this.#partitions, [command]);
    } catch (cause) {
      // The alarm for a lost broker can be acknowledged while it is lost. That is written down once it is back.
      if (this.#lease && isHealthRule(command.rule)) return this.#plant.add('conditions', command);
      throw new CrackleError('broker', `Kafka did not take the command: ${messageOf(cause)}. Try again.`, {
        cause,
      });
    }
  };

  async #measure(groups: ReaderOffsets): Promise<void> {
    this.backlogs = await measureBacklogs(this.#cluster, this.backlogs, groups);
    this.#answeredAtMs = Date.now();
    if (assignSlots(this.slots, this.#plant)) this.#saveSoon();
  }

  #saveSoon(): void {
    this.#saveByMs = 0;
  }

  /** Alarms go in one transaction with the checkpoint that shows them, so that no successor raises one again. */
  async #saveIfDue(): Promise<void> {
    if (Date.now() < this.#saveByMs || !this.#lease) return;
    this.#saveByMs = Date.now() + CHECKPOINT_MS;
    const alarms = this.#outbox.map((alarm) => ({
      topic: this.#cluster.named('alarms'),
      partition: partitionOf(alarm.asset, this.#partitions),
      key: alarm.asset,
      value: encodeRecord(alarm),
    }));
    const checkpoint = checkpointMessage(this.#cluster, {
      assets: [this.#plant.site, ...this.#plant.assets.values()],
      offsets: this.#follower.offsets,
      slots: this.slots,
      sparkplugSessions: this.sparkplugSessions.count,
    });
    await this.#lease.write([...alarms, checkpoint]).catch((error: unknown) => {
      this.#saveSoon();
      throw error;
    });
    this.#outbox.splice(0, alarms.length);
  }

  async #write(topic: string, record: Command): Promise<void> {
    if (!this.#writer) throw new Error('the gateway is not connected');
    await this.#writer.write(
      topic,
      partitionOf(record.asset, this.#partitions),
      record.asset,
      encodeRecord(record),
    );
  }

  /** A failure of the client is tried again. What it means for the plant, the health alarms say. */
  async #repeat(pauseMs: number, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
    let lastComplaint = '';
    while (!signal.aborted) {
      try {
        await work();
        lastComplaint = '';
      } catch (error) {
        if (signal.aborted) return;
        if (!isClientError(error)) throw error;
        if (error.message !== lastComplaint) this.#reporter.warn(`Kafka: ${error.message}. Trying again.`);
        lastComplaint = error.message;
      }
      await sleep(pauseMs, undefined, { signal }).catch(() => {});
    }
  }
}

/** A site under default settings: a worker, a gateway, and for each asset two DAQs with a publisher each. */

import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { timeText } from '../../../src/records/event-time.ts';
import type { Alarm } from '../../../src/records/generated.ts';
import { decodeRecord } from '../../../src/runtime/codec.ts';
import { Random } from '../../../src/signal/random.ts';
import { startCrackle } from '../../../test/support/background.ts';
import { independentClient, kafkaFlags, withAdmin } from '../../lib/kafka.ts';
import { ContinuousDaq, type Daq, TriggeredDaq } from './daq.ts';

const NAMESPACE = 'plant';
const ASSETS = 4;

type Program = ReturnType<typeof startCrackle>;

export interface Asset {
  readonly name: string;
  readonly triggered: TriggeredDaq;
  readonly continuous: ContinuousDaq;
}

export class Site {
  readonly assets: Asset[];
  /** What an independent client has read from `alarms`, health alarms among them, and when. */
  readonly alarms: { alarm: Alarm; atMs: number }[] = [];
  readonly flags: string[];
  readonly log: string;
  /** The programs that ended without being told to. */
  readonly deaths: string[] = [];
  /** What the worker's topology changes in the default one. */
  topology: object = {};
  readonly #folder: string;
  readonly #brokers: string;
  readonly #programs = new Map<string, Program>();
  readonly #reader;

  constructor(folder: string, brokers: string, random: Random) {
    this.#folder = folder;
    this.flags = kafkaFlags({ brokers, namespace: NAMESPACE });
    this.log = join(folder, 'site.log');
    this.#brokers = brokers;
    this.#reader = independentClient(brokers).consumer({ groupId: 'control-room', maxWaitTimeInMs: 100 });
    const clockS = Math.floor(Date.now() / 1000) - 86_400;
    const own = (): Random => new Random(random.below(2 ** 31));
    this.assets = Array.from({ length: ASSETS }, (_, i) => {
      const name = `blade-${i + 1}`;
      const triggered = new TriggeredDaq(folder, `${name}-hits`, clockS, own());
      return { name, triggered, continuous: new ContinuousDaq(folder, `${name}-wave`, clockS, own()) };
    });
    const declared = this.assets.map(({ name, triggered, continuous }) => {
      const on = ({ source }: Daq, channel: number) => ({ source, channel });
      return [name, { sensors: { root: on(triggered, 1), mid: on(continuous, 1), tip: on(continuous, 2) } }];
    });
    writeFileSync(this.#siteFile, JSON.stringify({ assets: Object.fromEntries(declared) }));
  }

  async start(): Promise<void> {
    const worker = this.startWorker();
    for (const stage of ['signal', 'states']) await worker.says(new RegExp(`Stage ${stage} is running`));
    this.#start('gateway', 'gateway', '--site', this.#siteFile, '--dashboard', 0, '--metrics', 0);
    for (const { triggered, continuous } of this.assets)
      await Promise.all([triggered, continuous].map((daq) => this.startPublisher(daq).says(/Publishing/)));
    this.#reader.on('consumer.crash', ({ payload }) =>
      this.deaths.push(`the reader: ${payload.error.message}`),
    );
    await this.#reader.connect();
    await this.#reader.subscribe({ topic: `${NAMESPACE}.alarms`, fromBeginning: true });
    await this.#reader.run({
      eachMessage: async ({ message }) => {
        const alarm = decodeRecord(message.value as Buffer);
        if (alarm.kind !== 'alarm') return;
        this.alarms.push({ alarm, atMs: Date.now() });
        const { asset, sensor, rule, change, timeUs, reason } = alarm;
        this.#note(`${asset} ${sensor} ${rule} ${change} at ${timeText(timeUs)}: ${reason.message}`);
      },
    });
  }

  startWorker(): Program {
    const path = join(this.#folder, 'topology.yaml');
    writeFileSync(path, JSON.stringify({ extends: 'composite', operators: this.topology }));
    return this.#start('worker', 'run', '--topology', path, '--metrics', 0);
  }

  startPublisher({ source, folder }: Daq): Program {
    return this.#start(source, 'publish', '--watch', folder, '--site', this.#siteFile);
  }

  /** Takes `worker` or a source's name. */
  async stop(name: string, signal: NodeJS.Signals): Promise<void> {
    const program = this.#programs.get(name);
    this.#programs.delete(name);
    await program?.stop(signal);
  }

  /** What Kafka does to the groups of workers that have been down for a week. Gives their number. */
  expireOffsets(): Promise<number> {
    return withAdmin(this.#brokers, async (admin) => {
      const { groups } = await admin.listGroups();
      const ids = groups.map(({ groupId }) => groupId).filter((id) => id.startsWith(`${NAMESPACE}.`));
      await admin.deleteGroups(ids);
      return ids.length;
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#programs.keys()].map((name) => this.stop(name, 'SIGKILL')));
    await this.#reader.disconnect();
  }

  get #siteFile(): string {
    return join(this.#folder, 'site.yaml');
  }

  #note(text: string): void {
    appendFileSync(this.log, `${new Date().toISOString()} ${text}\n`);
  }

  #start(name: string, ...args: unknown[]): Program {
    const program = startCrackle(...args, ...this.flags);
    this.#programs.set(name, program);
    program.exited.then((code) => {
      this.#note(`${name} ended with ${code}:\n${program.output().trim()}`);
      if (this.#programs.get(name) === program) this.deaths.push(`${name}: ${program.output().slice(-500)}`);
    });
    return program;
  }
}

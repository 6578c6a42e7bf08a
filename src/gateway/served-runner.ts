import { setImmediate as otherWork } from 'node:timers/promises';
import type { Address } from '../address.ts';
import { fixedCatalog, type Model } from '../models/catalog.ts';
import { COMMAND_TOPICS } from '../records/commands.ts';
import type { Command } from '../records/generated.ts';
import type { Reporter } from '../reporter.ts';
import { EmbeddedRunner } from '../runtime/embedded-runner.ts';
import type { Output } from '../runtime/task.ts';
import type { Topology } from '../runtime/topology-file.ts';
import { Plant } from '../views/current/plant.ts';
import type { History } from '../views/history/history.ts';
import { temporaryHistory } from '../views/history/temporary.ts';
import { applyTo } from '../views/log/log.ts';
import { startClock } from './clock.ts';
import { CommandSender } from './command-sender.ts';
import { Health } from './health.ts';
import { Dashboard } from './http/dashboard.ts';
import type { DataflowStatus, StageProgress } from './http/dataflow-status.ts';
import { serveHttp } from './http/server.ts';
import type { Service } from './service.ts';
import { DEFAULT_SILENT_SECONDS } from './settings.ts';
import { Users } from './users.ts';

/** An embedded runner whose work shows on a dashboard, and which takes the commands given there. */
export class ServedRunner extends EmbeddedRunner {
  readonly #plant = new Plant();
  readonly #dataflow: DataflowStatus;
  #history?: History;
  readonly #written = new Map<string, number>();

  constructor(title: string, topology: Topology, models: readonly Model[]) {
    super(topology, fixedCatalog(models));
    // Each record is worked through as it is written, so none ever waits.
    const positionOf = (topic: string): StageProgress => ({
      stage: null,
      topic,
      committed: this.#written.get(topic) ?? 0,
      lag: 0,
    });
    this.#dataflow = {
      title,
      topology,
      positions: () => [...topology.topics.keys()].map(positionOf),
      liveModels: () => new Map(models.map(({ task, id }) => [task, id])),
      modelFolder: (id) => models.find((model) => model.id === id)?.folder,
    };
  }

  override async *run(...input: Parameters<EmbeddedRunner['run']>): AsyncGenerator<Output> {
    for await (const output of super.run(...input)) {
      const { topic, records } = output;
      this.#plant.apply(output);
      if (this.#history) await applyTo(this.#history, output);
      this.#written.set(topic, (this.#written.get(topic) ?? 0) + records.length);
      yield output;
      // A source that never waits for a disk would keep the server from answering.
      await otherWork();
    }
    await this.#history?.commit();
  }

  /** Its history is what it runs from now on, and ends with the service. */
  async serve(address: Address, reporter: Reporter): Promise<Service> {
    const { history, discard } = await temporaryHistory();
    this.#history = history;
    const source = { ready: async () => ({ history, isWhole: true }) };
    const sender = new CommandSender(this.#plant, (command) => this.#obey(command));
    const server = await serveHttp({
      ...address,
      dashboard: new Dashboard(this.#plant, source, this.#dataflow),
      site: { plant: this.#plant, history: source },
      sender,
      users: new Users(),
      reporter,
    });
    // A recording comes to its end, which is nothing to be called for.
    const health = new Health(this.#plant, { silentSeconds: DEFAULT_SILENT_SECONDS, raisesAlarms: false });
    const stopClock = startClock(health, sender);
    reporter.info(`Dashboard: ${server.url}`);
    return {
      url: server.url,
      async close() {
        stopClock();
        await server.close();
        await discard();
      },
    };
  }

  async #obey(command: Command): Promise<void> {
    for (const topic of COMMAND_TOPICS[command.action]) {
      for await (const _ of this.run(topic, [command]));
    }
  }
}

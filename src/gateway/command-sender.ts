/** Where any protocol acknowledges, shelves or inhibits in someone's name. */
import { CrackleError } from '../errors.ts';
import { type CommandRequest, commandOf } from '../records/commands.ts';
import type { Command } from '../records/generated.ts';
import type { Plant } from '../views/current/plant.ts';

/** Resolves when the command is safely kept. The plant shows its effect soon after. */
type SendCommand = (command: Command) => Promise<void>;

const RETRY_MS = 5000;

export class CommandSender {
  readonly #plant: Plant;
  readonly #send: SendCommand;
  /** The shelves and inhibits whose end is on its way, which may take long if a worker is down. */
  #ending = new Set<string>();

  constructor(plant: Plant, send: SendCommand) {
    this.#plant = plant;
    this.#send = send;
  }

  /** Rejects with a CrackleError, whose message is for the person who asked. */
  async submit(request: CommandRequest): Promise<void> {
    const command = commandOf(request, Date.now() * 1000);
    const { asset, rule, action } = command;
    const view = this.#plant.viewOf(asset);
    const isForAlarm = action === 'acknowledge' || action === 'shelve' || action === 'unshelve';
    if (isForAlarm && !view?.alarms.has(rule ?? '')) {
      throw new CrackleError('usage', `There is no alarm "${rule}" at ${asset || 'the site'}.`);
    }
    if (!isForAlarm && !this.#plant.assets.has(asset)) {
      throw new CrackleError('usage', `There is no asset "${asset}".`);
    }
    await this.#send(command);
  }

  /** Ends the shelves and inhibits that have run out. Operators have no clock, so it takes a command. */
  expire(nowMs: number): void {
    const shelves = this.#plant.alarms.map(({ asset, rule, shelvedUntilUs }) => {
      return { action: 'unshelve', asset, rule, untilUs: shelvedUntilUs } as const;
    });
    const inhibits = [...this.#plant.assets.values()].map(({ asset, inhibit }) => {
      return { action: 'release', asset, untilUs: inhibit?.untilUs ?? null } as const;
    });
    const due = [...shelves, ...inhibits].filter(
      ({ untilUs }) => untilUs !== null && untilUs <= nowMs * 1000,
    );
    const sent = this.#ending;
    this.#ending = new Set(due.map((end) => JSON.stringify(end)));
    for (const end of due.filter((end) => !sent.has(JSON.stringify(end)))) {
      this.submit({ ...end, by: 'Crackle', via: 'expiry' }).catch(() =>
        setTimeout(() => this.#ending.delete(JSON.stringify(end)), RETRY_MS).unref(),
      );
    }
  }
}

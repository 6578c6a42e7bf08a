/**
 * The inhibits and shelves that stand at a place in a stream. They end by the clock of the brokers, which date every
 * message, and never by event time: a DAQ's clock may be hours or years out.
 */
import type { Store } from '../operators/store.ts';
import { commandError, commandOf, ends } from '../records/commands.ts';
import type { Alarm, Command } from '../records/generated.ts';
import type { StreamRecord } from '../records/stream.ts';

const ENDED_BY = new Map<Command['action'], Command['action']>([
  ['inhibit', 'release'],
  ['shelve', 'unshelve'],
]);

/** The topics that sources and people write to. In the others, a record may come long after its samples did. */
const FIRST_TOPICS = ['waveforms', 'events', 'conditions'];
const MAX_LAG_MS = 3_600_000;

/**
 * The time that a message's date stands for. Further down the stream it is put back, so that a silence ends there
 * by the command that comes from upstream, and only if that is lost by its own expiry.
 */
export function publishTimeUs(topic: string, appendedMs: number | undefined): number | undefined {
  return appendedMs && (appendedMs - (FIRST_TOPICS.includes(topic) ? 0 : MAX_LAG_MS)) * 1000;
}

/** When a record was published, by the wall clock. */
export type PublishTime = (record: StreamRecord) => number | undefined;

/** The latest command that began or ended each of an asset's silences: by its rule for a shelf, and null for the inhibit. */
type Latest = Map<string | null, Command>;

export class Silences {
  readonly #byAsset: Store<Latest>;

  constructor(byAsset: Store<unknown> = new Map()) {
    this.#byAsset = byAsset as Store<Latest>;
  }

  /** The tag is not enough: events that were detected beside the DAQ meet their inhibit only in Kafka. */
  readonly isInhibited = (record: { asset: string; inhibited?: boolean }): boolean =>
    record.inhibited === true || this.#byAsset.get(record.asset)?.get(null)?.action === 'inhibit';

  /**
   * The records in parts within which no silence begins or ends, with a command put in where one has run out.
   * Take the next part only when done with the last.
   */
  *parts(records: readonly StreamRecord[], publishedUs?: PublishTime): Generator<StreamRecord[]> {
    let part: StreamRecord[] = [];
    for (const record of records) {
      for (const next of [...this.#expiriesBefore(record, publishedUs), record]) {
        part.push(next);
        if (next.kind !== 'command') continue;
        yield part;
        part = [];
        this.#obey(next);
      }
    }
    if (part.length > 0) yield part;
  }

  /** Crackle 0.1.0 kept an inhibit in the state of each operator, and a shelf in its alarm alone. */
  adoptFrom(operatorState: unknown): void {
    const { inhibit, alarm } = Object(operatorState) as { inhibit?: { command?: Command }; alarm?: Alarm };
    const command = inhibit?.command ?? (alarm?.kind === 'alarm' ? shelfOf(alarm) : undefined);
    if (command?.kind === 'command' && !this.#byAsset.get(command.asset)?.has(subjectOf(command)))
      this.#obey(command);
  }

  #expiriesBefore(record: StreamRecord, publishedUs?: PublishTime): Command[] {
    const latest = this.#byAsset.get(record.asset);
    const nowUs = latest && publishedUs?.(record);
    if (!latest || nowUs === undefined) return [];
    return [...latest.values()].flatMap(({ asset, action, rule, untilUs }) => {
      const end = ENDED_BY.get(action);
      if (!end || untilUs === null || untilUs > nowUs) return [];
      return commandOf({ asset, action: end, rule, untilUs, by: 'Crackle', via: 'expiry' }, untilUs);
    });
  }

  #obey(command: Command): void {
    if (commandError(command)) return;
    const latest: Latest = this.#byAsset.get(command.asset) ?? new Map();
    const before = latest.get(subjectOf(command));
    const endsIt = before && ENDED_BY.get(before.action) === command.action && ends(command, before.untilUs);
    if (endsIt || ENDED_BY.has(command.action))
      this.#byAsset.set(command.asset, latest.set(subjectOf(command), command));
  }
}

function subjectOf({ action, rule }: Command): string | null {
  return action === 'inhibit' || action === 'release' ? null : rule;
}

function shelfOf({ asset, rule, shelvedBy: by, shelvedUntilUs: untilUs }: Alarm): Command | undefined {
  if (by === null || untilUs === null) return undefined;
  return commandOf({ asset, action: 'shelve', rule, untilUs, by, via: 'upgrade' }, untilUs - 1);
}

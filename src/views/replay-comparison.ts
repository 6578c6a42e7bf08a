/** Sets what a replay found beside what was live. */
import { crc32 } from 'node:zlib';
import { STATES_TASK } from '../models/states/model.ts';
import { isSevere } from '../models/states/ranks.ts';
import type { Alarm, DamageState, Diagnosis } from '../records/generated.ts';
import type { StreamRecord } from '../records/stream.ts';

/** Past this many events of a task, agreement is measured on an even sample, so that memory stays bounded. */
const MAX_PAIRED = 500_000;

type Side = 'live' | 'replay';

/** One of the answers that a model gives: a state, a flag, or a class. */
export interface Outcome {
  readonly modelId: string;
  readonly name: string;
  /** Null for a flag or a class. */
  readonly rank: number | null;
  readonly severe: boolean;
  events: number;
}

export interface TaskComparison {
  readonly task: string;
  /** The events that both sides judged, or the sample of them. */
  readonly paired: number;
  /** The share of those with the same rank, flag or class. Null if there are none. */
  readonly agreement: number | null;
  /** The share that both or neither call severe. Null for a classifier. */
  readonly severeAgreement: number | null;
  readonly live: Outcome[];
  readonly replay: Outcome[];
}

/** How often a rule's alarm was raised on each side. */
export interface AlarmComparison extends Record<Side, number> {
  readonly rule: string;
  readonly asset: string;
}

/** Takes all of the replay's records, and then the live ones. */
export class Comparison {
  readonly #tasks = new Map<string, TaskTally>();
  readonly #alarms = new Map<string, AlarmComparison>();
  readonly #maxPaired: number;

  constructor(maxPaired = MAX_PAIRED) {
    this.#maxPaired = maxPaired;
  }

  add(side: Side, record: StreamRecord): void {
    if (record.kind === 'state' || record.kind === 'diagnosis') {
      const task = record.kind === 'state' ? STATES_TASK : record.task;
      const tally = this.#tasks.get(task) ?? new TaskTally(task, this.#maxPaired);
      this.#tasks.set(task, tally);
      tally.add(side, record);
    } else if (record.kind === 'alarm' && record.change === 'raised') {
      this.#addAlarm(side, record);
    }
  }

  get tasks(): TaskComparison[] {
    return [...this.#tasks.values()].map((tally) => tally.result());
  }

  get alarms(): AlarmComparison[] {
    return [...this.#alarms.values()];
  }

  #addAlarm(side: Side, { rule, asset }: Alarm): void {
    const key = JSON.stringify([rule, asset]);
    const counts = this.#alarms.get(key) ?? { rule, asset, live: 0, replay: 0 };
    counts[side]++;
    this.#alarms.set(key, counts);
  }
}

class TaskTally {
  readonly #task: string;
  readonly #maxPaired: number;
  readonly #outcomes = { live: new Map<string, Outcome>(), replay: new Map<string, Outcome>() };
  /** The replay's outcome for one event in `stride`, picked by the hash of its id. */
  readonly #replayed = new Map<string, Outcome>();
  #stride = 1;
  #paired = 0;
  #same = 0;
  #sameSeverity = 0;

  constructor(task: string, maxPaired: number) {
    this.#task = task;
    this.#maxPaired = maxPaired;
  }

  add(side: Side, record: DamageState | Diagnosis): void {
    const found = outcomeOf(record);
    const key = JSON.stringify([found.modelId, found.rank, found.name]);
    const outcome = this.#outcomes[side].get(key) ?? found;
    this.#outcomes[side].set(key, outcome);
    outcome.events++;
    if (side === 'replay') this.#remember(record.eventId, outcome);
    else this.#pair(outcome, this.#replayed.get(record.eventId));
  }

  result(): TaskComparison {
    const share = (count: number): number | null => (this.#paired > 0 ? count / this.#paired : null);
    const sorted = (side: Side): Outcome[] =>
      [...this.#outcomes[side].values()].sort(
        (a, b) =>
          a.modelId.localeCompare(b.modelId) ||
          (a.rank ?? Number.MAX_VALUE) - (b.rank ?? Number.MAX_VALUE) ||
          a.name.localeCompare(b.name),
      );
    return {
      task: this.#task,
      paired: this.#paired,
      agreement: share(this.#same),
      severeAgreement: this.#task === STATES_TASK ? share(this.#sameSeverity) : null,
      live: sorted('live'),
      replay: sorted('replay'),
    };
  }

  #remember(eventId: string, outcome: Outcome): void {
    const isSampled = (id: string): boolean => crc32(id) % this.#stride === 0;
    if (isSampled(eventId)) this.#replayed.set(eventId, outcome);
    if (this.#replayed.size <= this.#maxPaired) return;
    this.#stride *= 2;
    for (const id of this.#replayed.keys()) if (!isSampled(id)) this.#replayed.delete(id);
  }

  #pair(live: Outcome, replay: Outcome | undefined): void {
    if (!replay) return;
    this.#paired++;
    if ((live.rank ?? live.name) === (replay.rank ?? replay.name)) this.#same++;
    if (live.severe === replay.severe) this.#sameSeverity++;
  }
}

function outcomeOf(record: DamageState | Diagnosis): Outcome {
  const unranked = { modelId: record.modelId, rank: null, severe: false, events: 0 };
  if (record.kind === 'diagnosis') return { ...unranked, name: record.label };
  if (record.flag !== 'ok') return { ...unranked, name: record.flag };
  const { stateName, state, severeFrom } = record;
  return { ...unranked, name: stateName, rank: state, severe: isSevere(state, severeFrom) };
}

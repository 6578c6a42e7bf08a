import type { Matrix } from '../models/markov-chain.ts';
import type { Alarm, Condition, PooledStage } from '../records/generated.ts';
import { isInOwnTopic } from '../records/kinds.ts';
import { loudestDbOf } from '../records/loudest.ts';
import { type DataRecord, sensorKey } from '../records/stream.ts';
import type { Batch, View } from './log/log.ts';

type Counts = Map<string, number>;

/** What was found at one sensor. */
export interface SensorFindings {
  readonly asset: string;
  readonly sensor: string;
  events: number;
  loudestDb: number | null;
  /** Events by the name of their state, or by their flag where that is not `ok`. */
  readonly states: Counts;
  /** The transition probabilities over the last window. */
  probabilities: Matrix | null;
  /** Events by task, then by label. */
  readonly diagnoses: Map<string, Counts>;
  /** The pooled stage at the end, by task. */
  readonly stages: Map<string, Pick<PooledStage, 'label' | 'probability' | 'events'>>;
  /** How each rule stood at the end, by its name. */
  readonly rules: Map<string, Pick<Condition, 'status' | 'learned' | 'needed'>>;
  /** The alarms that this sensor raised, by rule: how often, and the first time. */
  readonly alarms: Map<string, Pick<Alarm, 'priority' | 'timeUs'> & { message: string; count: number }>;
}

export interface AssetFindings {
  readonly asset: string;
  /** At the end. Null for an asset that has none, as in a run without a states model. */
  readonly damageIndex: number | null;
}

/** Sums up a run as its records pass. It needs no database, and its memory grows only with the number of sensors. */
export class Findings implements View {
  readonly topics = [
    'events',
    'states',
    'transitions',
    'diagnoses',
    'stages',
    'damage',
    'conditions',
    'alarms',
  ];
  readonly #sensors = new Map<string, SensorFindings>();
  readonly #damage = new Map<string, number>();

  /** Worst first, and equals in the order of the input. */
  get assets(): AssetFindings[] {
    return [...new Set(this.sensors.map(({ asset }) => asset))]
      .map((asset) => ({ asset, damageIndex: this.#damage.get(asset) ?? null }))
      .sort((a, b) => (b.damageIndex ?? 0) - (a.damageIndex ?? 0));
  }

  get sensors(): SensorFindings[] {
    return [...this.#sensors.values()];
  }

  apply({ topic, records }: Batch): void {
    for (const record of records) {
      if (record.kind === 'end') this.#at(record);
      else if (isInOwnTopic(record, topic)) this.#add(record);
    }
  }

  #add(record: DataRecord): void {
    if (record.kind === 'event') {
      const found = this.#at(record);
      found.events++;
      if (!record.interference)
        found.loudestDb = Math.max(found.loudestDb ?? Number.NEGATIVE_INFINITY, loudestDbOf(record));
    } else if (record.kind === 'state') {
      count(this.#at(record).states, record.flag === 'ok' ? record.stateName : record.flag);
    } else if (record.kind === 'transition') {
      this.#at(record).probabilities = record.probabilities;
    } else if (record.kind === 'diagnosis') {
      const { diagnoses } = this.#at(record);
      diagnoses.set(record.task, count(diagnoses.get(record.task) ?? new Map(), record.label));
    } else if (record.kind === 'stage') {
      const { task, label, probability, events } = record;
      this.#at(record).stages.set(task, { label, probability, events });
    } else if (record.kind === 'damage') {
      this.#damage.set(record.asset, record.index);
    } else if (record.kind === 'condition') {
      const { rule, status, learned, needed } = record;
      this.#at(record).rules.set(rule, { status, learned, needed });
    } else if (record.kind === 'alarm' && record.change === 'raised') {
      const { rule, priority, timeUs, reason } = record;
      const { alarms } = this.#at(record);
      const first = alarms.get(rule) ?? { priority, timeUs, message: reason.message, count: 0 };
      alarms.set(rule, { ...first, count: first.count + 1 });
    }
  }

  #at({ asset, sensor }: { asset: string; sensor: string }): SensorFindings {
    const key = sensorKey({ asset, sensor });
    const found = this.#sensors.get(key) ?? {
      asset,
      sensor,
      events: 0,
      loudestDb: null,
      states: new Map(),
      probabilities: null,
      diagnoses: new Map(),
      stages: new Map(),
      rules: new Map(),
      alarms: new Map(),
    };
    this.#sensors.set(key, found);
    return found;
  }
}

function count(counts: Counts, name: string): Counts {
  return counts.set(name, (counts.get(name) ?? 0) + 1);
}

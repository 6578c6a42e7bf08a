/** Every value that the gateway serves, declared once. Each protocol is a projection of this table. */
import { isCounted } from '../../models/states/ranks.ts';
import type { Alarm, AlarmState, RuleStatus, Transition } from '../../records/generated.ts';
import { KINDS } from '../../records/kinds.ts';
import type { DataKind, DataRecord, RecordOf } from '../../records/stream.ts';
import { latestOf } from './latest.ts';
import { QUALITIES } from './quality.ts';
import { chainOf, dataAgeS, escalation, severeForecast, severeShare } from './sensor-view.ts';
import {
  alarmRulesOf,
  conditionsOf,
  diagnosesOf,
  highest,
  highestProbability,
  isAnnunciated,
  type Level,
  qualityOf,
  type Subject,
  stagesOf,
  top,
  worstChainOf,
} from './subjects.ts';

export type Value = number | boolean | string | null;
export type Keys = Readonly<Record<string, string>>;

/** A number that each record of a kind gives, so that the history has its past. */
export interface Stored {
  readonly kind: DataKind;
  /** Undefined for a record that leaves the number as it was. Of several sensors or assets, the highest counts. */
  numberIn(record: DataRecord): number | null | undefined;
}

export interface Point {
  /** A `{key}` in it stands for several values, such as one for each rule. */
  readonly path: string;
  readonly doc: string;
  readonly type: 'float' | 'integer' | 'boolean' | 'text';
  readonly unit?: string;
  /** The texts that it can be. Where a protocol has only numbers, each is its place in this list. */
  readonly codes?: readonly string[];
  readonly levels: readonly Level[];
  /** What must work for it to be trusted. */
  readonly needs?: 'sensor' | 'pipeline';
  /** Its first register in a Modbus block, or one for each task where free ones lie apart. These never change. */
  readonly register?: number | readonly number[];
  /** Its name on the dashboard, which shows the numbers that have one. A share is shown in percent. */
  readonly title?: string;
  readonly isShare?: boolean;
  readonly stored?: Stored;
  read(subject: Subject, nowMs: number): Value | [Keys, Value][];
}

const EVERYWHERE = ['site', 'asset', 'sensor'] as const;
const MEASURED = { levels: ['asset', 'sensor'], needs: 'sensor' } as const;
const ALARMS = { levels: ['site', 'asset'], needs: 'pipeline' } as const;

const QUALITY_CODES = ['', ...Object.keys(QUALITIES)];
const PRIORITIES = ['none', 'low', 'medium', 'high'];
const ALARM_STATES: AlarmState[] = ['normal', 'unacknowledged', 'acknowledged', 'returned', 'shelved'];
/** An armed rule is not 0, so that a register that was never read does not look like one. */
const RULE_STATES: (RuleStatus | '' | 'tripped')[] = [
  '',
  'armed',
  'tripped',
  'learning',
  'no_severe_state',
  'uncalibrated',
  'held',
  'no_model',
];

// biome-ignore format: a table reads best with one point to three lines.
export const POINTS: readonly Point[] = [
  {
    path: 'Quality', type: 'text', codes: QUALITY_CODES, levels: EVERYWHERE, register: 0,
    doc: 'Whether the data can be trusted: that of the worst sensor.',
    read: qualityOf,
  },
  {
    path: 'ActiveAlarms', type: 'integer', ...ALARMS, register: 1,
    doc: 'Alarms that are active and not shelved.',
    read: ({ alarms }) => alarms.filter(isAnnunciated).length,
  },
  {
    path: 'UnacknowledgedAlarms', type: 'integer', ...ALARMS, register: 2,
    doc: 'Alarms that wait for a person, whether still active or not.',
    read: ({ alarms }) => alarms.filter(({ state }) => state === 'unacknowledged' || state === 'returned').length,
  },
  {
    path: 'RaisedAlarms', type: 'integer', ...ALARMS, register: 20,
    doc: 'How often any alarm has been raised, counted round at 10,000. It changes too when an active one gets worse.',
    read: ({ alarms }) => alarms.reduce((sum, { occurrence }) => sum + occurrence, 0) % 10_000,
  },
  {
    path: 'AlarmPriority', type: 'text', codes: PRIORITIES, ...ALARMS, register: 3,
    doc: 'The highest priority among the active alarms.',
    read: ({ alarms }) =>
      PRIORITIES[highest(alarms.filter(isAnnunciated), ({ priority }) => PRIORITIES.indexOf(priority)) ?? 0],
  },
  {
    path: 'UnarmedRules', type: 'integer', ...MEASURED, needs: 'pipeline', register: 4,
    doc: 'Rules that cannot trip, as they are still learning or lack what they need.',
    read: (subject) => new Set(conditionsOf(subject).filter(({ status }) => status !== 'armed').map(({ rule }) => rule)).size,
  },
  {
    path: 'Inhibited', type: 'boolean', levels: ['asset'], register: 5,
    doc: 'Whether the plant has inhibited the damage rules.',
    read: ({ view }) => view.inhibit !== undefined,
  },
  {
    path: 'State', type: 'integer', ...MEASURED, register: 6,
    doc: "The damage state of the last event; 0 is least severe. For an asset, its sensors' highest.",
    ...fromLatest('state', (record) => (isCounted(record) ? record.state : undefined)),
  },
  {
    path: 'StateName', type: 'text', ...MEASURED,
    doc: "That state's name in the model.",
    read: ({ sensors }) => top(sensors.map((view) => latestOf(view, 'state')), (last) => last?.state)?.stateName ?? null,
  },
  {
    path: 'Heartbeat', type: 'integer', levels: ['site'], register: 7,
    doc: 'Rises every second, and starts again at 0 after 59,999.',
    read: (_, nowMs) => Math.floor(nowMs / 1000) % 60_000,
  },
  {
    path: 'WordOrderCheck', type: 'float', levels: ['site'], register: 8,
    doc: 'Always 1234.5. Any other value shows that the client has the words or bytes in the wrong order.',
    read: () => 1234.5,
  },
  {
    path: 'DataAge', type: 'float', unit: 's', levels: MEASURED.levels, register: 10,
    doc: 'Time since the last record. For an asset, the longest.',
    read: ({ sensors }, nowMs) => {
      const ageS = highest(sensors, (sensor) => dataAgeS(sensor, nowMs));
      return ageS && Math.floor(ageS);
    },
  },
  {
    path: 'SevereShare', type: 'float', ...MEASURED, register: 12, title: 'Severe', isShare: true,
    doc: "The share of severe states in the Markov window. For an asset, its sensors' highest.",
    ...fromChain(severeShare),
  },
  {
    path: 'Escalation', type: 'float', ...MEASURED, register: 14,
    doc: 'The probability that an event that is not severe is followed by one that is. For an asset, the highest.',
    ...fromChain(escalation),
  },
  {
    path: 'SevereForecast', type: 'float', ...MEASURED, register: 16,
    doc: 'The probability of a severe state, as many events ahead as the forecast looks. For an asset, the highest.',
    ...fromChain(severeForecast),
  },
  {
    path: 'EventRate', type: 'float', unit: '1/min', ...MEASURED, register: 18, title: 'Events/min',
    doc: 'Events over the last minute, without interference and inhibited ones. For an asset, the sum.',
    read: ({ sensors }) => {
      const rates = sensors.flatMap(({ eventsPerMinute }) => eventsPerMinute ?? []);
      return rates.length > 0 ? rates.reduce((sum, rate) => sum + rate) : null;
    },
  },
  {
    path: 'NoiseFloor', type: 'float', unit: 'dB', levels: ['sensor'], needs: 'sensor', register: 20,
    doc: 'The noise floor of a continuous signal, re 1 µV.',
    read: ({ sensors }) => sensors[0].progress?.noiseFloorDb ?? null,
  },
  {
    path: 'Level', type: 'float', unit: 'dB', levels: ['sensor'], needs: 'sensor', register: 22,
    doc: 'The RMS level of a continuous signal, re 1 µV.',
    read: ({ sensors }) => sensors[0].progress?.rmsDb ?? null,
  },
  {
    path: 'DamageIndex', type: 'float', levels: ['site', 'asset'], needs: 'pipeline', register: 24, title: 'Damage index',
    doc: "Severe events beyond those of sound material, since the last reset. For the site, its assets' highest.",
    ...fromLatest('damage', ({ index }) => index),
  },
  {
    path: 'Diagnoses/{task}/Label', type: 'text', ...MEASURED, register: 26,
    doc: "The class of the last event. For an asset, that of its sensors' latest.",
    read: (subject) => diagnosesOf(subject).map(({ task, label }) => [{ task }, label]),
  },
  {
    path: 'Diagnoses/{task}/Probability', type: 'float', ...MEASURED, register: 28,
    doc: 'The probability of that class.',
    read: (subject) => diagnosesOf(subject).map(({ task, probability }) => [{ task }, probability]),
  },
  {
    path: 'Stages/{task}/Label', type: 'text', ...MEASURED, register: 27,
    doc: "The class of the latest events together. For an asset, that of its sensors' latest.",
    read: (subject) => stagesOf(subject).map(({ task, label }) => [{ task }, label]),
  },
  {
    path: 'Stages/{task}/Probability', type: 'float', ...MEASURED, register: [38, 198, 8],
    doc: 'The probability of that stage.',
    read: (subject) => stagesOf(subject).map(({ task, probability }) => [{ task }, probability]),
  },
  {
    path: 'Stages/{task}/ProbabilityOf/{label}', type: 'float', ...MEASURED,
    doc: "The probability of each stage. For an asset, its sensors' highest.",
    read: (subject) =>
      stagesOf(subject).flatMap(({ task, probabilities }) =>
        Object.keys(probabilities).map((label): [Keys, Value] => [{ task, label }, highestProbability(subject, task, label)]),
      ),
  },
  {
    path: 'Transitions/{from}to{to}', type: 'float', ...MEASURED, register: 70,
    doc: 'The probability of a step between two states. For an asset, at the sensor with the highest severe share.',
    read: (subject) =>
      worstChainOf(subject)?.probabilities.flatMap((row, from) =>
        row.map((probability, to): [Keys, Value] => [{ from: String(from), to: String(to) }, probability]),
      ) ?? [],
  },
  {
    path: 'Forecast/{to}', type: 'float', ...MEASURED,
    doc: 'The forecast probability of each state, from the same chain.',
    read: (subject) => worstChainOf(subject)?.forecast.map((share, to) => [{ to: String(to) }, share]) ?? [],
  },
  {
    path: 'Rules/{rule}/Status', type: 'text', codes: RULE_STATES, levels: ['sensor'], needs: 'pipeline', register: 40,
    doc: 'Whether the rule is armed or tripped, or why it cannot trip.',
    read: (subject) => conditionsOf(subject).map(({ rule, active, status }) => [{ rule }, active ? 'tripped' : status]),
  },
  {
    path: 'Rules/{rule}/Learned', type: 'float', levels: ['sensor'], needs: 'pipeline',
    doc: 'How much of its baseline the rule has learned, from 0 to 1.',
    read: (subject) =>
      conditionsOf(subject).map(({ rule, learned, needed }) => [{ rule }, needed > 0 ? Math.min(learned / needed, 1) : 1]),
  },
  {
    path: 'Alarms/{rule}/State', type: 'text', codes: ALARM_STATES, ...ALARMS, register: 40,
    doc: 'The ISA-18.2 state of the alarm.',
    read: eachAlarm((alarm) => alarm?.state ?? 'normal'),
  },
  {
    path: 'Alarms/{rule}/Active', type: 'boolean', ...ALARMS,
    doc: 'Whether it is active and not shelved.',
    read: eachAlarm((alarm) => alarm !== undefined && isAnnunciated(alarm)),
  },
  {
    path: 'Alarms/{rule}/Occurrence', type: 'integer', ...ALARMS,
    doc: 'How often it has been raised. It also rises when an alarm that is still active is raised again.',
    read: eachAlarm((alarm) => alarm?.occurrence ?? 0),
  },
  {
    path: 'Alarms/{rule}/Message', type: 'text', ...ALARMS,
    doc: 'Why it was last raised.',
    read: eachAlarm((alarm) => alarm?.reason.message ?? ''),
  },
  {
    path: 'Alarms/{rule}/AcknowledgedBy', type: 'text', ...ALARMS,
    doc: 'Who acknowledged it.',
    read: eachAlarm((alarm) => alarm?.acknowledgedBy ?? ''),
  },
];

/** A point that is a number in the latest record of a kind, now and in the past. */
function fromLatest<K extends DataKind>(
  kind: K,
  numberIn: (record: RecordOf<K>) => number | null | undefined,
): Pick<Point, 'stored' | 'read'> {
  return {
    stored: { kind, numberIn },
    read: ({ assets, sensors }) => {
      const records = (KINDS[kind].latest === 'asset' ? assets : sensors).map((view) => latestOf(view, kind));
      return highest(records, (record) => record && numberIn(record));
    },
  };
}

function fromChain(numberIn: (chain: Transition | null) => number | null): Pick<Point, 'stored' | 'read'> {
  return {
    ...fromLatest('transition', numberIn),
    read: ({ sensors }) => highest(sensors.map(chainOf), numberIn),
  };
}

function eachAlarm(read: (alarm: Alarm | undefined) => Value): Point['read'] {
  return (subject) => alarmRulesOf(subject).map((rule) => [{ rule }, read(subject.view.alarms.get(rule))]);
}

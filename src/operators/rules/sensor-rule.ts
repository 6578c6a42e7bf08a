/** One rule on one sensor: its delays, and what becomes of it when the model changes or a person steps in. */
import type { ModelCatalog } from '../../models/catalog.ts';
import { STATES_TASK } from '../../models/states/model.ts';
import type { Baseline, Condition, Progress } from '../../records/generated.ts';
import type { RecordOf } from '../../records/stream.ts';
import { type AnyCriterion, criterionOf, type RuleSettings } from './criteria.ts';
import { type JudgedKind, type Judgement, unarmed } from './criterion.ts';
import { lap, newStopwatch, type Stopwatch } from './stopwatch.ts';
import type { Announced } from './worsening.ts';

const EVIDENCE_EVENTS = 5;
/** How many earlier models' baselines are kept for a rollback. */
const PARKED_MODELS = 3;
/** A tripped rule that has seen nothing for this long says so again, as it may have been retired meanwhile. */
const ABSENCE_SECONDS = 60;
/** A sensor that is heard without a break gives a record at least every second. */
const SILENCE_SECONDS = 2;

export interface SensorRule {
  /** The kind of rule that `memory` belongs to. */
  readonly watch: string;
  memory: unknown;
  modelId: string | null;
  /** What that model is for. */
  task: string | null;
  /** No model is live for that task any more, so nothing will come to judge. */
  lacksModel: boolean;
  parked: [modelId: string, memory: unknown][];
  /** Another model is live, and must not be taught that the damage is normal. */
  isHeld: boolean;
  active: boolean;
  /** For how long the value has disagreed with `active`. */
  pendingUs: number | null;
  eventIds: string[];
  /** What the last condition said. */
  told: string;
  readonly stopwatch: Stopwatch;
}

/** What a rule keeps of an asset as a whole. */
export interface AssetRule {
  readonly sensors: string[];
  readonly announced: Announced;
  /** What Crackle 0.1.0 had judged and not yet written. */
  readonly unsent?: Condition[];
}

type Place = Pick<Condition, 'asset' | 'sensor' | 'timeUs'>;

interface Rule {
  readonly name: string;
  readonly settings: RuleSettings;
  readonly models: ModelCatalog;
}

export function newSensorRule(settings: RuleSettings, before?: SensorRule): SensorRule {
  return {
    watch: settings.watch,
    memory: criterionOf(settings).start(),
    modelId: null,
    task: null,
    lacksModel: false,
    parked: [],
    isHeld: false,
    active: false,
    pendingUs: null,
    eventIds: [],
    // What was told before must be taken back, even if there is nothing new to judge.
    told: before ? 'stale' : '',
    stopwatch: newStopwatch(),
  };
}

/** Whether a tripped rule has heard nothing for a while before this record. */
export function endsSilence({ active, stopwatch }: SensorRule, { timeUs }: Place): boolean {
  return active && timeUs - stopwatch.timeUs > SILENCE_SECONDS * 1e6;
}

/** Takes a record in, and returns the condition if it has changed. */
export function takeRecord(
  state: SensorRule,
  record: RecordOf<JudgedKind> | Progress,
  rule: Rule,
): Condition | null {
  const { settings, models } = rule;
  const criterion = criterionOf(settings);
  const moment = { timeUs: record.timeUs, active: state.active, models };
  const baseline = criterion.baseline?.save(state.memory);
  const seconds = lap(state.stopwatch, record);
  if (state.active && (seconds === null || seconds > ABSENCE_SECONDS)) state.told = 'stale';
  if (record.kind === 'progress') {
    if (!state.isHeld) criterion.tick?.(state.memory, record, settings, moment);
  } else if (criterion.observe) {
    if ('modelId' in record) {
      state.task = 'task' in record ? record.task : STATES_TASK;
      followModel(state, record.modelId, criterion);
    }
    if (!state.isHeld && criterion.observe(state.memory, record, settings, moment) && 'eventId' in record) {
      if (state.eventIds.push(record.eventId) > EVIDENCE_EVENTS) state.eventIds.shift();
    }
  }
  const judgement = judgementOf(state, record.timeUs, settings);
  if (judgement === null) return state.told === 'stale' ? conditionNow(state, record, rule) : null;
  delay(state, judgement, seconds ?? 0, settings);
  const isNews =
    summaryOf(state, judgement) !== state.told || baseline !== criterion.baseline?.save(state.memory);
  return isNews ? tell(state, judgement, record, rule) : null;
}

/** The condition as it stands, whether or not it has changed. */
export function conditionNow(state: SensorRule, place: Place, rule: Rule): Condition {
  const judgement = judgementOf(state, place.timeUs, rule.settings);
  return tell(state, judgement ?? unarmed('learning'), place, rule);
}

export function afterReset(before: SensorRule | undefined, settings: RuleSettings): SensorRule {
  const { start, reset = start } = criterionOf(settings);
  return { ...newSensorRule(settings, before), memory: reset() };
}

/** A rule that starts from this baseline, or null if it is none of this rule's. */
export function withBaseline(
  before: SensorRule | undefined,
  { modelId, values }: Baseline,
  settings: RuleSettings,
): SensorRule | null {
  const { baseline } = criterionOf(settings);
  if (!baseline?.values.safeParse(values).success) return null;
  return { ...newSensorRule(settings, before), modelId, memory: baseline.load(values) };
}

function judgementOf(state: SensorRule, timeUs: number, settings: RuleSettings): Judgement | null {
  if (state.lacksModel) return unarmed('no_model');
  if (state.isHeld) return unarmed('held');
  return criterionOf(settings).judge(state.memory, settings, { timeUs, active: state.active });
}

function followModel(state: SensorRule, modelId: string, criterion: AnyCriterion): void {
  const { modelId: before, memory, active } = state;
  state.isHeld = before !== null && before !== modelId && (criterion.mustHold?.(memory, active) ?? active);
  if (state.isHeld || before === modelId) return;
  state.modelId = modelId;
  if (before === null) return;
  state.memory = state.parked.find(([id]) => id === modelId)?.[1] ?? criterion.start();
  state.parked = state.parked.filter(([id]) => id !== modelId).slice(1 - PARKED_MODELS);
  state.parked.push([before, memory]);
  state.eventIds = [];
}

/**
 * Only an armed rule changes its mind, so an alarm is never cleared by ignorance. The delay adds up the time from
 * record to record, so that it goes on through new runs and clocks that are set back.
 */
function delay(
  state: SensorRule,
  { status, breached }: Judgement,
  seconds: number,
  settings: RuleSettings,
): void {
  if (status !== 'armed' || breached === state.active) {
    state.pendingUs = null;
    return;
  }
  // A silence at whose end all is well counts as well.
  const counts = state.pendingUs !== null || (state.active && seconds > SILENCE_SECONDS);
  state.pendingUs = (state.pendingUs ?? 0) + (counts ? Math.round(seconds * 1e6) : 0);
  if (state.pendingUs < (state.active ? settings.offDelaySeconds : settings.onDelaySeconds) * 1e6) return;
  state.active = breached;
  state.pendingUs = null;
}

function summaryOf({ active, modelId }: SensorRule, { status, learned, needed }: Judgement): string {
  return `${active} ${status} ${needed > 0 ? Math.floor((10 * learned) / needed) : ''} ${modelId}`;
}

function tell(
  state: SensorRule,
  judgement: Judgement,
  { asset, sensor, timeUs }: Place,
  { name, settings }: Rule,
): Condition {
  const criterion = criterionOf(settings);
  const { status, learned, needed } = judgement;
  const { active, modelId, memory } = state;
  const values = criterion.baseline?.save(memory);
  state.told = summaryOf(state, judgement);
  return {
    kind: 'condition',
    asset,
    sensor,
    timeUs,
    rule: name,
    priority: settings.priority,
    active,
    worse: false,
    status,
    learned,
    needed,
    reason: { ...criterion.explain(memory, settings), modelId, eventIds: [...state.eventIds] },
    learnedBaseline: values ? { modelId, values } : null,
  };
}

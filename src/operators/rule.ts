import { CrackleError } from '../errors.ts';
import { commandError } from '../records/commands.ts';
import type { Command, Condition, Progress } from '../records/generated.ts';
import { progressAt } from '../records/progress.ts';
import { originOf, type RecordOf } from '../records/stream.ts';
import { hasLostModel } from './live-models.ts';
import { type Context, defineOperator } from './operator.ts';
import { criterionOf, type RuleSettings, ruleSchema } from './rules/criteria.ts';
import type { JudgedKind } from './rules/criterion.ts';
import {
  type AssetRule,
  afterReset,
  conditionNow,
  endsSilence,
  newSensorRule,
  type SensorRule,
  takeRecord,
  withBaseline,
} from './rules/sensor-rule.ts';
import { upgraded } from './rules/upgrade.ts';
import { isWorse, levelDbOf, nothingAnnounced } from './rules/worsening.ts';

type RuleContext = Context<RuleSettings, SensorRule, AssetRule>;
type Input = RecordOf<JudgedKind> | Progress;

/** It tells of a change at once. Waiting for the asset's other sensors would hang an alarm on their clocks. */
export const rule = defineOperator({
  description: 'Judges each sensor by one rule, and writes a condition when its judgement changes.',
  reads: { kindFor: (settings: RuleSettings): JudgedKind => criterionOf(settings).reads },
  writes: 'condition',
  settings: ruleSchema,
  stateVersion: 2,
  migrate: upgraded,

  process: (records, context: RuleContext): Condition[] =>
    records.flatMap((record) => {
      const asset = assetOf(record, context);
      const unsent = takeUnsent(asset, context);
      if (record.kind === 'gap' || record.kind === 'end') return unsent;
      if (context.isInhibited(record) || (record.kind === 'event' && record.interference)) return unsent;
      return unsent.concat(judge(asset, record, context));
    }),

  obey(command, context: RuleContext): Condition[] {
    const error = commandError(command);
    if (error) context.reject(command, error);
    const isRestart = command.action === 'reset' || command.action === 'load';
    if (error || !isRestart || (command.rule ?? context.name) !== context.name) return [];
    const asset = assetOf(command, context);
    return [...takeUnsent(asset, context), ...restart(asset, command, context)];
  },
});

function assetOf(record: { asset: string }, { byAsset }: RuleContext): AssetRule {
  return byAsset.get(record) ?? { sensors: [], announced: nothingAnnounced() };
}

function takeUnsent(asset: AssetRule, { byAsset }: RuleContext): Condition[] {
  const unsent = asset.unsent?.splice(0) ?? [];
  if (unsent.length > 0) byAsset.set(unsent[0], asset);
  return unsent;
}

function judge(asset: AssetRule, record: Input, context: RuleContext): Condition[] {
  const { settings, bySensor, byAsset } = context;
  const criterion = criterionOf(settings);
  const saved = bySensor.get(record);
  const known = saved?.watch === settings.watch ? saved : undefined;
  // A result is judged even if its model has been rolled back since.
  const lacksModel =
    record.kind === 'progress' &&
    known?.task != null &&
    hasLostModel(context.models, record.asset, known.task);
  if (record.kind === 'progress') {
    const mayChange =
      known &&
      (criterion.tick || known.active || known.pendingUs !== null || known.lacksModel !== lacksModel);
    // A rule on a model's results says nothing until there are some.
    if (known ? !mayChange : criterion.reads !== 'event') return [];
  } else if (!criterion.observe || criterion.concerns?.(record, known?.memory, settings) === false) return [];
  const sensor = known ?? newSensorRule(settings, saved);
  sensor.lacksModel = lacksModel;
  if (!saved) asset.sensors.push(record.sensor);
  bySensor.set(record, sensor);
  byAsset.set(record, asset);
  // The silence comes first, as it may have cleared the alarm that this record raises again.
  const silence =
    record.kind !== 'progress' && endsSilence(sensor, record) ? [progressAt(originOf(record))] : [];
  return [...silence, record].flatMap((next) => take(asset, sensor, next, context) ?? []);
}

function take(
  { announced }: AssetRule,
  sensor: SensorRule,
  record: Input,
  context: RuleContext,
): Condition | null {
  const { settings } = context;
  const levelDb = (): number => levelDbOf(criterionOf(settings).explain(sensor.memory, settings));
  // Crackle 0.1.0 kept no account of what it had announced.
  if (sensor.active && !announced.sensors.has(record.sensor))
    announced.sensors.set(record.sensor, { levelDb: levelDb(), timeUs: record.timeUs });
  const condition = takeRecord(sensor, record, context);
  if (!sensor.active) announced.sensors.delete(record.sensor);
  else if (sensor.pendingUs === null && isWorse(announced, record, levelDb(), settings))
    return { ...(condition ?? conditionNow(sensor, record, context)), worse: true };
  return condition;
}

/** A person has declared what is normal, so whatever was tripped or held ends here. */
function restart(asset: AssetRule, command: Command, context: RuleContext): Condition[] {
  const { settings, bySensor, byAsset, name } = context;
  const output: Condition[] = [];
  for (const sensor of command.sensor === null ? asset.sensors : [command.sensor]) {
    const place = { asset: command.asset, sensor, timeUs: command.timeUs };
    const before = bySensor.get(place);
    const baseline = command.action === 'load' ? command.baseline : null;
    if (!before && !baseline) continue;
    const fresh = baseline ? withBaseline(before, baseline, settings) : afterReset(before, settings);
    if (!fresh) {
      const message = `The baseline for ${command.asset} does not fit the rule ${name}. Save one from a rule of its kind.`;
      context.reject(command, new CrackleError('record', message));
      break;
    }
    if (!before) asset.sensors.push(sensor);
    asset.announced.sensors.delete(sensor);
    byAsset.set(place, asset);
    bySensor.set(place, fresh);
    output.push(conditionNow(fresh, place, context));
  }
  return output;
}

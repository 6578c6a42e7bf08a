import { CrackleError } from '../errors.ts';
import { commandError } from '../records/commands.ts';
import type { Command, Condition } from '../records/generated.ts';
import { assetKey, isData, type RecordOf, type Stream, sensorKey } from '../records/stream.ts';
import { type AssetClock, advance, movesClock, newClock, type Timed } from './asset-clock.ts';
import { type Inhibitable, isInhibited, obeyInhibit } from './inhibit.ts';
import { hasLostModel } from './live-models.ts';
import { type Context, defineOperator } from './operator.ts';
import {
  afterReset,
  conditionNow,
  newSensorRule,
  type SensorRule,
  takeRecord,
  upgraded,
  withBaseline,
} from './rules/sensor-rule.ts';
import type { WatchedKind } from './rules/watch.ts';
import { type RuleSettings, ruleSchema, watchOf } from './rules/watches.ts';

interface Asset extends Inhibitable {
  readonly sensors: string[];
  /** Each sensor is judged at once, and only its conditions wait here for their turn. */
  readonly clock: AssetClock<Timed & { condition: Condition | null }>;
}

type RuleContext = Context<RuleSettings, Asset | SensorRule>;
type Input = Stream<RecordOf<WatchedKind>>;

export const rule = defineOperator({
  description:
    "Judges each sensor by one rule, and reports its conditions in the asset's order of event time.",
  reads: { kindFor: (settings: RuleSettings): WatchedKind => watchOf(settings).reads },
  writes: 'condition',
  settings: ruleSchema,
  stateVersion: 2,
  migrate: (state) => ('watch' in (state as object) ? upgraded(state as SensorRule) : (state as Asset)),

  process(records, context: RuleContext): Condition[] {
    const output: Condition[] = [];
    for (const record of records) {
      const asset = assetOf(record, context);
      const { kind, sensor, runId, timeUs } = record;
      const isSilenced = isInhibited(asset, timeUs) || isSetAside(record);
      const condition = isSilenced ? null : judge(asset, record, context);
      if (isData(record) && !condition && !movesClock(asset.clock, record)) continue;
      const item = {
        kind,
        sensor,
        runId,
        timeUs,
        untilUs: kind === 'gap' ? record.untilUs : null,
        condition,
      };
      for (const due of advance(asset.clock, item, context.settings.skewSeconds * 1e6).released) {
        if (due.condition) output.push(due.condition);
      }
    }
    return output;
  },

  obey(command, context: RuleContext): Condition[] {
    const error = commandError(command);
    if (error) context.reject(command, error);
    if (error || (command.rule ?? context.name) !== context.name) return [];
    const asset = assetOf(command, context);
    obeyInhibit(asset, command);
    return command.action === 'reset' || command.action === 'load' ? restart(asset, command, context) : [];
  },
});

function assetOf(record: { asset: string }, { state }: RuleContext): Asset {
  const key = assetKey(record);
  const asset = (state.get(key) as Asset | undefined) ?? { sensors: [], clock: newClock(), inhibit: null };
  state.set(key, asset);
  return asset;
}

function isSetAside(record: Input): boolean {
  return ('inhibited' in record && record.inhibited) || (record.kind === 'event' && record.interference);
}

function judge(asset: Asset, record: Input, context: RuleContext): Condition | null {
  if (record.kind === 'gap' || record.kind === 'end') return null;
  const { settings, state } = context;
  const watch = watchOf(settings);
  const key = sensorKey(record);
  const saved = state.get(key) as SensorRule | undefined;
  const known = saved?.watch === settings.watch ? saved : undefined;
  // A result is judged even if its model has been rolled back since.
  const lacksModel =
    record.kind === 'progress' &&
    known?.task != null &&
    hasLostModel(context.models, record.asset, known.task);
  if (record.kind === 'progress') {
    const mayChange =
      known && (watch.tick || known.active || known.pending || known.lacksModel !== lacksModel);
    // A rule on a model's results says nothing until there are some.
    if (known ? !mayChange : watch.reads !== 'event') return null;
  } else if (!watch.observe || watch.concerns?.(record, known?.memory, settings) === false) return null;
  const sensor = known ?? newSensorRule(settings, saved);
  sensor.lacksModel = lacksModel;
  if (!saved) asset.sensors.push(record.sensor);
  state.set(key, sensor);
  return takeRecord(sensor, record, context);
}

/** A person has declared what is normal, so whatever was tripped or held ends here. */
function restart(asset: Asset, command: Command, context: RuleContext): Condition[] {
  const { settings, state, name } = context;
  const output: Condition[] = [];
  // Conditions that still wait are older than the command, and must not come after it.
  for (const [, item] of [...asset.clock.lanes.values()].flatMap(({ waiting }) => waiting)) {
    if (item.condition) output.push(item.condition);
    item.condition = null;
  }
  for (const sensor of command.sensor === null ? asset.sensors : [command.sensor]) {
    const place = { asset: command.asset, sensor, timeUs: command.timeUs };
    const before = state.get(sensorKey(place)) as SensorRule | undefined;
    const baseline = command.action === 'load' ? command.baseline : null;
    if (!before && !baseline) continue;
    const fresh = baseline ? withBaseline(before, baseline, settings) : afterReset(before, settings);
    if (!fresh) {
      const message = `The baseline for ${command.asset} does not fit the rule ${name}. Save one from a rule of its kind.`;
      context.reject(command, new CrackleError('record', message));
      break;
    }
    if (!before) asset.sensors.push(sensor);
    state.set(sensorKey(place), fresh);
    output.push(conditionNow(fresh, place, context));
  }
  return output;
}

import { z } from 'zod';
import {
  excessOf,
  kindOf,
  LEARN_TRANSITIONS,
  learn,
  newSensorChain,
  type SensorChain,
  type Terms,
} from '../models/sensor-chain.ts';
import { isCounted } from '../models/states/ranks.ts';
import { commandError } from '../records/commands.ts';
import type { Damage, DamageState } from '../records/generated.ts';
import { isMarker, originOf, type Stream } from '../records/stream.ts';
import { type AssetClock, advance, movesClock, newClock, skewSeconds } from './asset-clock.ts';
import { type Context, defineOperator } from './operator.ts';
import { upperStatesOf } from './upper-states.ts';

/** Chance alone lifts the index of a sound sensor about once in this long. */
const YEAR_S = 365 * 86_400;
/** Hits that reach several sensors within this time are one event of the asset. */
const SAME_WAVE_US = 1000;

/** An index that stands is told again this often while events come, for a reader that has missed it. */
const REPEAT_US = 60_000_000;

const settings = z.strictObject({ skewSeconds });

type Origin = Omit<Damage, 'kind' | 'index'>;

interface Sensor {
  readonly chain: SensorChain;
  /** Of its latest state. */
  origin: Origin;
  previous: number | null;
  /** A person has declared it sound, so that it learns whatever comes next. */
  readonly wasReset: boolean;
}

/** A state that waits for its turn. Without a gain, it only moves the clock. */
interface Step extends Origin {
  readonly kind: 'state';
  gain: number | null;
}

interface Asset {
  readonly sensors: string[];
  readonly clock: AssetClock<Stream<Step>>;
  index: number;
  /** The latest wave that raised the index, and by how much. */
  wave: { sensor: string; timeUs: number; gain: number } | null;
}

type DamageContext = Context<z.infer<typeof settings>, Sensor, Asset>;

export const damage = defineOperator({
  description: 'One index for each asset: its events in the upper states, beyond those of sound material.',
  reads: 'state',
  writes: 'damage',
  settings,
  stateVersion: 1,

  process: (records, context: DamageContext): Stream<Damage>[] =>
    records.flatMap((record) => {
      const asset = assetOf(record, context);
      const item = isMarker(record) ? record : stepOf(asset, record, context);
      if (item.kind === 'state' && item.gain === null && !movesClock(asset.clock, item)) return [];
      const { released } = advance(asset.clock, item, context.settings.skewSeconds * 1e6);
      return released.flatMap((due): Stream<Damage>[] => (isMarker(due) ? [due] : add(asset, due)));
    }),

  obey(command, context: DamageContext) {
    const { name, bySensor } = context;
    if (commandError(command) || command.action !== 'reset' || (command.rule ?? name) !== name)
      return [command];
    const asset = assetOf(command, context);

    const origins = asset.sensors.flatMap((sensor) => {
      const origin = bySensor.get({ asset: command.asset, sensor })?.origin;
      if (!origin || sensor !== (command.sensor ?? sensor)) return [];
      bySensor.set(origin, { chain: newSensorChain(), origin, previous: null, wasReset: true });
      return origin;
    });
    // Renewing one sensor repairs nothing.
    if (command.sensor !== null) return [command];
    asset.index = 0;
    for (const [, item] of [...asset.clock.lanes.values()].flatMap(({ waiting }) => waiting)) {
      if (item.kind === 'state') item.gain = null;
    }
    origins.sort((a, b) => a.timeUs - b.timeUs);
    return [...origins.map((origin): Damage => ({ kind: 'damage', ...origin, index: 0 })), command];
  },
});

function assetOf(record: { asset: string }, { byAsset }: DamageContext): Asset {
  const asset = byAsset.get(record) ?? { sensors: [], clock: newClock(), index: 0, wave: null };
  byAsset.set(record, asset);
  return asset;
}

function stepOf(asset: Asset, record: DamageState, context: DamageContext): Step {
  const origin = { ...originOf(record), modelId: record.modelId };
  const saved = context.bySensor.get(record);
  if (!saved) asset.sensors.push(record.sensor);
  const sensor =
    saved?.origin.modelId === record.modelId
      ? saved
      : { chain: newSensorChain(), origin, previous: null, wasReset: false };
  const periodOf = ({ runId, timeUs }: Origin): string => `${runId} ${Math.floor(timeUs / REPEAT_US)}`;
  const isDue = !saved || periodOf(saved.origin) !== periodOf(origin);
  sensor.origin = origin;
  context.bySensor.set(record, sensor);
  const counts = !context.isInhibited(record) && isCounted(record);
  const gain = counts ? gainOf(sensor, record, context) : 0;
  return { kind: 'state', ...origin, gain: gain > 0 || isDue ? gain : null };
}

function gainOf(sensor: Sensor, record: DamageState, { models }: DamageContext): number {
  const { chain, previous, wasReset } = sensor;
  sensor.previous = record.state;
  const upper = upperStatesOf(record, record.stateCount, models);
  if (!upper || previous === null) return 0;
  const kind = kindOf(previous, record.state, upper.from);
  const terms: Terms = {
    prior: upper.prior,
    isSound: wasReset,
    // Quiet hits, as of rain, must not lower the bar until the ordinary ones pass for damage.
    floor: upper.prior?.sound ?? null,
    learnEvents: LEARN_TRANSITIONS,
    tolerance: 0,
    secondsPerFalseAlarm: YEAR_S,
  };
  const gain = excessOf(chain, kind, terms);
  learn(chain, kind, record.timeUs, terms);
  return gain;
}

function add(asset: Asset, { kind: _, gain, ...origin }: Step): Damage[] {
  if (gain === null) return [];
  const { wave } = asset;
  const { sensor, timeUs } = origin;
  const isSameWave = wave && wave.sensor !== sensor && Math.abs(timeUs - wave.timeUs) <= SAME_WAVE_US;
  const counted = isSameWave ? wave.gain : 0;
  asset.wave = { ...(isSameWave ? wave : { sensor, timeUs }), gain: Math.max(gain, counted) };
  asset.index += asset.wave.gain - counted;
  return gain > 0 && gain <= counted ? [] : [{ kind: 'damage', ...origin, index: asset.index }];
}

/** The site, an asset and a sensor are each a set of sensors and alarms, so one table of points serves all three. */
import type { Alarm, Condition, Diagnosis, PooledStage, Transition } from '../../records/generated.ts';
import { HEALTH_RULES } from './health-rules.ts';
import { allLatest } from './latest.ts';
import type { AssetView, Plant } from './plant.ts';
import { type Quality, worstQuality } from './quality.ts';
import { chainOf, type SensorView, severeShare } from './sensor-view.ts';

export type Level = 'site' | 'asset' | 'sensor';

export interface Subject {
  readonly level: Level;
  /** Nothing for the site, else the asset and then the sensor. */
  readonly names: readonly string[];
  /** The view of its asset, or the site's own. */
  readonly view: AssetView;
  /** Every asset for the site, else its own. */
  readonly assets: readonly AssetView[];
  readonly sensors: readonly SensorView[];
  readonly alarms: readonly Alarm[];
}

export function subjectNamed(plant: Plant, names: readonly string[]): Subject | undefined {
  if (names.length === 0) {
    const { site, assets, sensors, alarms } = plant;
    return { level: 'site', names, view: site, assets: [...assets.values()], sensors, alarms };
  }
  const view = plant.assets.get(names[0]);
  if (view && names.length === 1) {
    return {
      level: 'asset',
      names,
      view,
      assets: [view],
      sensors: [...view.sensors.values()],
      alarms: [...view.alarms.values()],
    };
  }
  const sensor = view?.sensors.get(names[1]);
  return view && sensor && { level: 'sensor', names, view, assets: [view], sensors: [sensor], alarms: [] };
}

/** The site, then each asset followed by its sensors. */
export function subjectsOf(plant: Plant): Subject[] {
  const below = [...plant.assets.values()].flatMap(({ asset, sensors }) => [
    [asset],
    ...[...sensors.keys()].map((sensor) => [asset, sensor]),
  ]);
  return [[], ...below].flatMap((names) => subjectNamed(plant, names) ?? []);
}

/** Also the rules that have never tripped, so that an alarm can be wired up before it first comes. */
export function alarmRulesOf(subject: Subject): string[] {
  const { level, view } = subject;
  const health = Object.entries(HEALTH_RULES).flatMap(([rule, about]) => (about.level === level ? rule : []));
  const damage = level === 'asset' ? conditionsOf(subject).map(({ rule }) => rule) : [];
  return [...new Set([...health, ...damage, ...view.alarms.keys()])].sort();
}

export function isAnnunciated({ active, state }: Alarm): boolean {
  return active && state !== 'shelved';
}

export function qualityOf({ sensors }: Pick<Subject, 'sensors'>): Quality {
  return worstQuality(sensors.map(({ quality }) => quality));
}

export function top<T>(items: readonly T[], valueIn: (item: T) => number | null | undefined): T | undefined {
  let best = items[0];
  let bestValue = Number.NEGATIVE_INFINITY;
  for (const item of items) {
    const value = valueIn(item) ?? Number.NEGATIVE_INFINITY;
    if (value > bestValue) [best, bestValue] = [item, value];
  }
  return best;
}

export function highest<T>(
  items: readonly T[],
  valueIn: (item: T) => number | null | undefined,
): number | null {
  const best = top(items, valueIn);
  return (best && valueIn(best)) ?? null;
}

export function conditionsOf({ sensors }: Subject): Condition[] {
  return sensors.flatMap((view) => allLatest(view, 'condition'));
}

export function worstChainOf({ sensors }: Subject): Transition | undefined {
  return top(
    sensors.flatMap((view) => chainOf(view) ?? []),
    severeShare,
  );
}

export function diagnosesOf({ sensors }: Subject): Diagnosis[] {
  return latestByTask(sensors.flatMap((view) => allLatest(view, 'diagnosis')));
}

export function stagesOf({ sensors }: Subject): PooledStage[] {
  return latestByTask(sensors.flatMap((view) => allLatest(view, 'stage')));
}

/** The highest probability that any sensor's stage gives to a class, so that a busy sensor cannot hide another. */
export function highestProbability({ sensors }: Subject, task: string, label: string): number | null {
  const stages = sensors.flatMap((view) => allLatest(view, 'stage')).filter((stage) => stage.task === task);
  return highest(stages, ({ probabilities }) => probabilities[label]);
}

function latestByTask<Verdict extends Diagnosis | PooledStage>(verdicts: readonly Verdict[]): Verdict[] {
  const oldestFirst = verdicts.toSorted((a, b) => a.timeUs - b.timeUs);
  const latest = new Map(oldestFirst.map((verdict) => [verdict.task, verdict]));
  return [...latest.values()].sort((a, b) => (a.task < b.task ? -1 : 1));
}

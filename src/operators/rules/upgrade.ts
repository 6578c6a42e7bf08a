/** A rule's state as Crackle 0.1.0 saved it, in today's form. */
import type { Condition } from '../../records/generated.ts';
import { criterionOf } from './criteria.ts';
import type { AssetRule, SensorRule } from './sensor-rule.ts';
import { nothingAnnounced } from './worsening.ts';

interface SavedSensor extends Omit<SensorRule, 'stopwatch' | 'pendingUs'> {
  readonly pending: { sinceUs: number; runId: string } | null;
  readonly seenUs: number | null;
}

interface SavedAsset {
  readonly sensors: string[];
  /** Conditions waited here for the asset's slowest sensor. */
  readonly clock: { lanes: Map<string, { waiting: [atUs: number, { condition: Condition | null }][] }> };
}

export function upgraded(state: unknown): SensorRule | AssetRule {
  const saved = state as SavedSensor | SavedAsset;
  return 'watch' in saved ? upgradedSensor(saved) : upgradedAsset(saved);
}

function upgradedSensor({ pending, seenUs, ...saved }: SavedSensor): SensorRule {
  const { upgrade = (memory) => memory } = criterionOf(saved);
  return {
    ...saved,
    memory: upgrade(saved.memory),
    parked: saved.parked.map(([id, memory]) => [id, upgrade(memory)]),
    stopwatch: { runId: seenUs === null ? null : (pending?.runId ?? ''), timeUs: seenUs ?? 0 },
    pendingUs: pending && (seenUs ?? pending.sinceUs) - pending.sinceUs,
  };
}

function upgradedAsset({ clock, ...saved }: SavedAsset): AssetRule {
  const waiting = [...clock.lanes.values()].flatMap(({ waiting }) => waiting).sort(([a], [b]) => a - b);
  const unsent = waiting.flatMap(([, { condition }]) => (condition ? { ...condition, worse: false } : []));
  return { ...saved, announced: nothingAnnounced(), unsent };
}

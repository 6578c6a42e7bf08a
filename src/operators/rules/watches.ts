import { z } from 'zod';
import { chainChange } from './chain-change.ts';
import { drift } from './drift.ts';
import { growth } from './growth.ts';
import { level } from './level.ts';
import { activityLimit, damageLimit, severeRate, stateEntry } from './limits.ts';
import { loudHit } from './loud-hit.ts';
import { diagnosisShare, novelShare, severeShare } from './shares.ts';
import { stage } from './stage.ts';
import { surge } from './surge.ts';
import type { Watch, WatchedKind } from './watch.ts';

const WATCHES = [
  drift,
  chainChange,
  damageLimit,
  severeShare,
  severeRate,
  stateEntry,
  loudHit,
  surge,
  growth,
  level,
  activityLimit,
  diagnosisShare,
  novelShare,
  stage,
] as const;

const [first, ...others] = WATCHES.map(({ settings }) => settings);

export const ruleSchema = z.discriminatedUnion('watch', [first, ...others]);

export type RuleSettings = z.infer<typeof ruleSchema>;

/** A watch as the rule sees it, with its own types hidden. */
export type AnyWatch = Watch<WatchedKind, RuleSettings, unknown>;

const byName = new Map<string, unknown>(WATCHES.map((watch) => [watch.settings.shape.watch.value, watch]));

export function watchOf({ watch }: { watch: string }): AnyWatch {
  return byName.get(watch) as AnyWatch;
}

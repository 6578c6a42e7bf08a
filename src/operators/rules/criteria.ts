import { z } from 'zod';
import { chainChange } from './chain-change.ts';
import type { Criterion, JudgedKind } from './criterion.ts';
import { drift } from './drift.ts';
import { growth } from './growth.ts';
import { level } from './level.ts';
import { activityLimit, damageLimit, severeRate, stateEntry } from './limits.ts';
import { loudHit } from './loud-hit.ts';
import { diagnosisShare, novelShare, severeShare } from './shares.ts';
import { stage } from './stage.ts';
import { surge } from './surge.ts';

const CRITERIA = [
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

const [first, ...others] = CRITERIA.map(({ settings }) => settings);

export const ruleSchema = z.discriminatedUnion('watch', [first, ...others]);

export type RuleSettings = z.infer<typeof ruleSchema>;

/** A criterion as the rule sees it, with its own types hidden. */
export type AnyCriterion = Criterion<JudgedKind, RuleSettings, unknown>;

const byName = new Map<string, unknown>(
  CRITERIA.map((criterion) => [criterion.settings.shape.watch.value, criterion]),
);

export function criterionOf({ watch }: { watch: string }): AnyCriterion {
  return byName.get(watch) as AnyCriterion;
}

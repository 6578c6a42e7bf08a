/** What a rule judges by: its `watch` in a topology. Delays, inhibits and models are the same for all rules. */
import { z } from 'zod';
import type { ModelCatalog } from '../../models/catalog.ts';
import type { ConditionPriority, Progress, Reason, RuleStatus } from '../../records/generated.ts';
import type { RecordOf } from '../../records/stream.ts';
import { skewSeconds } from '../asset-clock.ts';
import { budget } from './budget.ts';

export type JudgedKind = 'event' | 'activity' | 'state' | 'transition' | 'diagnosis' | 'damage' | 'stage';

export interface Judgement {
  readonly status: RuleStatus;
  readonly learned: number;
  readonly needed: number;
  /** Whether the value is past its limit or, for a rule that has tripped, not yet back by the hysteresis. */
  readonly breached: boolean;
}

export interface Moment {
  readonly timeUs: number;
  /** Whether the rule has tripped. Nothing is learned then. */
  readonly active: boolean;
}

export interface Observing extends Moment {
  readonly models: ModelCatalog;
}

/** `Memory` is plain data about one sensor, under one model. */
export interface Criterion<Kind extends JudgedKind, Settings, Memory> {
  readonly reads: Kind;
  readonly settings: z.ZodType<Settings>;
  start(): Memory;
  /** How it starts after a person's reset, if not as at first. */
  reset?(): Memory;
  /** Converts the memory that Crackle 0.1.0 saved, where its form has changed since. */
  upgrade?(saved: unknown): Memory;
  /** Whether a record is this rule's business. By default all are. */
  concerns?(record: RecordOf<Kind>, memory: Memory | undefined, settings: Settings): boolean;
  /** Takes a record in, and returns whether it is evidence for the alarm. */
  observe?(memory: Memory, record: RecordOf<Kind>, settings: Settings, moment: Observing): boolean;
  tick?(memory: Memory, progress: Progress, settings: Settings, moment: Moment): void;
  /** Null while it has seen nothing that it could judge. */
  judge(memory: Memory, settings: Settings, moment: Moment): Judgement | null;
  explain(memory: Memory, settings: Settings): Omit<Reason, 'modelId' | 'eventIds'>;
  /** Whether a change of model now might hide damage. By default, when the rule has tripped. */
  mustHold?(memory: Memory, active: boolean): boolean;
  /** For a rule that learns. `save` gives the same array for as long as the baseline is the same. */
  readonly baseline?: {
    readonly values: z.ZodType<number[]>;
    save(memory: Memory): number[] | null;
    load(values: number[]): Memory;
  };
}

export function defineCriterion<Kind extends JudgedKind, Schema extends z.ZodType, Memory>(
  criterion: Omit<Criterion<Kind, z.output<Schema>, Memory>, 'settings'> & { readonly settings: Schema },
): typeof criterion {
  return criterion;
}

/** The settings that every rule has. */
export function ruleSettings(priority: ConditionPriority, { onDelaySeconds = 0, worseDb = 10 } = {}) {
  return {
    priority: z.enum(['low', 'medium', 'high']).default(priority).describe('How soon a person must act.'),
    onDelaySeconds: z
      .number()
      .min(0)
      .default(onDelaySeconds)
      .describe('How long a breach must last to trip it.'),
    offDelaySeconds: z.number().min(0).default(600).describe('How long all must be well again to clear it.'),
    worseDb: z
      .number()
      .positive()
      .default(worseDb)
      .describe(
        'How much worse new evidence must be to announce a standing alarm again. 10 dB is ten times a rate.',
      ),
    skewSeconds: skewSeconds.describe(
      'Evidence this close in event time to an announcement has the same cause.',
    ),
    budget: budget.prefault({}).describe("By default the topology's `budget`."),
  };
}

export function armed(breached: boolean): Judgement {
  return { status: 'armed', learned: 0, needed: 0, breached };
}

export function unarmed(status: RuleStatus): Judgement {
  return { status, learned: 0, needed: 0, breached: false };
}

export function learning(learned: number, needed: number): Judgement {
  return { status: 'learning', learned, needed, breached: false };
}

export function inPercent(share: number): string {
  return `${Math.round(100 * share)}%`;
}

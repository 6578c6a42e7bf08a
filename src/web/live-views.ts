/** What only the dashboard shows: the plant as it is now. */
import type { Alarm, DamageState, PooledStage } from '../records/generated.ts';
import type { RuleReadiness, SensorFigures, SensorSummary, SourceMap } from './views.ts';

export interface Overview {
  /** What is being watched: a namespace, a run or the demo. */
  readonly title: string;
  readonly nowMs: number;
  /** Null where no login is needed. */
  readonly user: string | null;
  readonly mayOperate: boolean;
  /** Those that are not normal, the most urgent first. */
  readonly alarms: readonly Alarm[];
  /** Worst first, as are the sensors of each. */
  readonly assets: readonly AssetStatus[];
}

export interface AssetStatus {
  readonly asset: string;
  readonly damageIndex: number | null;
  readonly inhibit: { readonly by: string; readonly untilUs: number | null } | null;
  readonly sensors: readonly SensorStatus[];
}

export interface SensorStatus extends SensorSummary {
  readonly quality: {
    readonly name: string;
    readonly trust: 'good' | 'uncertain' | 'bad';
    readonly meaning: string;
  };
  readonly dataAgeS: number | null;
  /** Of the latest event that had one. */
  readonly state: Pick<DamageState, 'state' | 'stateName' | 'stateCount' | 'severeFrom'> | null;
  readonly stages: readonly Pick<PooledStage, 'task' | 'label' | 'probability' | 'events'>[];
  readonly severeShare: number | null;
  readonly eventsPerMinute: number | null;
  /** The rules that cannot raise an alarm at present. */
  readonly unarmed: readonly RuleReadiness[];
}

export interface SensorPage {
  readonly figures: SensorFigures;
  readonly map: SourceMap | null;
}

export interface OperatorLoad {
  readonly operator: string;
  readonly stage: string;
  readonly reads: string;
  /** Records that it has taken each second, lately. */
  readonly perSecond: number | null;
  /** Records that wait for it. */
  readonly lag: number | null;
}

export interface Pipeline {
  readonly operators: readonly OperatorLoad[];
  readonly models: readonly { readonly id: string; readonly task: string; readonly assets: number }[];
}

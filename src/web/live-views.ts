/** What only the dashboard shows: the plant as it is now. */
import type { Alarm, DamageState, PooledStage } from '../records/generated.ts';
import type { RuleReadiness, SensorData, SensorName, SourceMap, Trend } from './views.ts';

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

/** The value of a point that has a title. */
export interface ShownPoint {
  readonly title: string;
  readonly doc: string;
  readonly isShare: boolean;
  readonly value: number | null;
}

export interface AssetStatus {
  readonly asset: string;
  /** Those that its sensors do not have. */
  readonly points: readonly ShownPoint[];
  readonly inhibit: { readonly by: string; readonly untilUs: number | null } | null;
  readonly sensors: readonly SensorStatus[];
}

export interface SensorStatus extends SensorName {
  readonly quality: {
    readonly name: string;
    readonly trust: 'good' | 'uncertain' | 'bad';
    readonly meaning: string;
  };
  readonly dataAgeS: number | null;
  /** Of the latest event that had one. */
  readonly state: Pick<DamageState, 'state' | 'stateName' | 'stateCount' | 'severeFrom'> | null;
  readonly stages: readonly Pick<PooledStage, 'task' | 'label' | 'probability' | 'events'>[];
  readonly points: readonly ShownPoint[];
  /** The rules that cannot raise an alarm at present. */
  readonly unarmed: readonly RuleReadiness[];
}

export type SensorTrend = SensorName & Trend;

/** In seconds on the sensor's axis: from and to, or the last so many. With neither it is the whole history. */
export interface RangeQuery {
  readonly from?: number;
  readonly to?: number;
  readonly last?: number;
}

export interface SensorPage {
  readonly data: SensorData;
  /** False while the history is catching up with the topics. */
  readonly isWhole: boolean;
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

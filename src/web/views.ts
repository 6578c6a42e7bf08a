/** What the server tells the browser, as plain JSON. Times are seconds of event time, as the time axes take them. */
import type { ClassifierScores } from '../models/classifier/scores.ts';
import type { Manifest } from '../models/folder.ts';
import type { Coordinates } from '../models/source-position.ts';
import type { Material } from '../models/states/material.ts';
import type { StatesManifest } from '../models/states/model.ts';
import type { AeEvent, Alarm, Condition, Damage, Location, Transition } from '../records/generated.ts';
import type { SensorPosition } from '../storage/setup.ts';
import type { Curve } from './history/trace.ts';

export interface SensorName {
  readonly asset: string;
  readonly sensor: string;
}

/** What events are coloured by: a state, a flag, or the lack of both. A state's index is its rank. */
export interface Category {
  readonly name: string;
  readonly role: 'mild' | 'severe' | 'noise' | 'novel' | 'none';
  readonly events: number;
}

/** A value for each of some bins of time. Null where a bin has none. */
export type Values = readonly (number | null)[];

export interface Bins {
  readonly startS: number;
  readonly widthS: number;
}

export interface Trend extends Bins {
  readonly events: Values;
  readonly severe: Values;
}

export interface SensorSummary extends SensorName {
  readonly events: number;
  readonly energyEu: number;
  readonly loudestDb: number | null;
  /** False when decibels are only relative. */
  readonly calibrated: boolean;
  readonly categories: readonly Category[];
  readonly trend: Trend;
}

/** Events in order of time, a column for each field. */
export interface Points {
  readonly eventId: readonly string[];
  readonly timeS: readonly number[];
  readonly amplitudeDb: readonly number[];
  readonly peakKhz: readonly number[];
  /** The spectrum's value at its peak. */
  readonly magnitudeDb: Values;
  readonly load: Values;
  readonly category: readonly number[];
  readonly hasWaveform: readonly boolean[];
}

export interface Levels extends Bins {
  readonly detectionDb: Values;
  readonly thresholdDb: Values;
  readonly rmsDb: Values;
  readonly noiseFloorDb: Values;
  /** Accumulated over the bins, for each state: the first paper's equation 6. */
  readonly content: readonly (readonly number[])[];
}

export interface Activity extends Bins {
  /** Events in each bin, by category. */
  readonly counts: readonly Values[];
  readonly diagnoses: readonly { task: string; labels: readonly { label: string; counts: Values }[] }[];
}

export type RuleReadiness = Pick<Condition, 'rule' | 'status' | 'learned' | 'needed'>;

export type Span = 'latest' | 'all';

export interface SensorFigures extends SensorSummary {
  readonly rangeS: readonly [from: number, to: number];
  readonly points: Points;
  /** The share of the events that is among the points, besides the loudest. */
  readonly shownShare: number;
  readonly levels: Levels;
  readonly activity: Activity;
  readonly material: Material | null;
  readonly chain: Transition | null;
  /** The alarms that this sensor raised, in order. */
  readonly alarms: readonly { rule: string; timeS: number }[];
}

export interface SourceMap {
  readonly asset: string;
  readonly located: number;
  readonly sensors: readonly SensorPosition[];
  /** How many sources reached each sensor first. */
  readonly zones: readonly { sensor: string; sources: number }[];
  readonly sources: readonly (Pick<Location, 'eventId' | 'sensor' | 'amplitudeDb'> & { at: Coordinates })[];
  readonly isLine: boolean;
}

/** A curve whose levels are signed bytes in base64. */
export type PackedCurve = Curve<string>;

export interface EventDetail extends Omit<AeEvent, 'signal' | 'spectrum' | 'openae'> {
  readonly waveform: PackedCurve;
  /** Volts over hertz, as is the reconstruction. */
  readonly spectrum: PackedCurve;
  readonly reconstruction: PackedCurve | null;
  readonly category: Category;
  readonly diagnoses: readonly { task: string; label: string; probability: number }[];
  readonly material: Material | null;
}

interface AnyModel extends Pick<Manifest, 'task' | 'curves' | 'trainedOn'> {
  readonly id: string;
}

export interface StatesModelView extends AnyModel, StatesManifest {
  readonly kind: 'states';
}

export interface ClassifierView extends AnyModel {
  readonly kind: 'classifier';
  readonly validation: ClassifierScores;
}

export type ModelView = StatesModelView | ClassifierView;

export interface Report {
  readonly title: string;
  /** Null in the report of a model. */
  readonly run: RunReport | null;
  readonly models: readonly ModelView[];
}

export interface RunReport {
  readonly topology: string | null;
  /** How often each irregularity in the input was handled. */
  readonly notices: Readonly<Record<string, number>>;
  readonly sensors: readonly SensorFigures[];
  /** Each asset that has a damage index, with its last. */
  readonly damage: readonly Pick<Damage, 'asset' | 'index'>[];
  readonly maps: readonly SourceMap[];
  readonly events: readonly EventDetail[];
  /** The latest occurrences, each as it ended. */
  readonly alarms: readonly Alarm[];
  readonly alarmsRaised: number;
  /** The rules that could not have raised an alarm at the end, once for each sensor. */
  readonly unarmed: readonly RuleReadiness[];
}

/** What the server tells the browser, as plain JSON. Times are seconds of event time, as the time axes take them. */
import type { ClassifierScores } from '../models/classifier/scores.ts';
import type { Manifest } from '../models/folder.ts';
import type { Coordinates } from '../models/source-position.ts';
import type { Material } from '../models/states/material.ts';
import type { StatesManifest } from '../models/states/model.ts';
import type { AeEvent, Alarm, Condition, Damage, Location, Transition } from '../records/generated.ts';
import type { SensorPosition } from '../storage/setup.ts';
import type { SensorName } from '../views/history/queries.ts';

export type { SensorName };

export type RangeS = readonly [from: number, to: number];

/** What events are coloured by: a state, a flag, or the lack of both. A state's index is its rank. */
export interface Category {
  readonly name: string;
  readonly role: 'mild' | 'severe' | 'noise' | 'novel' | 'none';
}

export interface CountedCategory extends Category {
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

/** An event as figures plot it. */
export interface Mark extends Pick<AeEvent, 'eventId' | 'load'> {
  readonly timeS: number;
  /** Of the loudest sound in its record. */
  readonly amplitudeDb: number;
  readonly peakKhz: number;
  /** The spectrum's value at its peak. */
  readonly magnitudeDb: number | null;
  readonly category: number;
}

/** An event as it opens. */
export interface Hit
  extends Mark,
    Pick<
      AeEvent,
      'energyEu' | 'riseTimeUs' | 'durationUs' | 'counts' | 'label' | 'saturated' | 'interference'
    > {
  /** Of the hit that triggered the record, where that is not the loudest. */
  readonly triggerDb: number | null;
  readonly diagnoses: readonly (readonly [task: string, label: string, probability: number])[];
}

/** In order of time, a column for each field. A report has those of a `Hit` too. */
export type Hits = { readonly [Field in keyof Mark]: readonly Mark[Field][] };

export interface Levels extends Bins {
  readonly detectionDb: Values;
  readonly thresholdDb: Values;
  readonly rmsDb: Values;
  readonly noiseFloorDb: Values;
}

export interface Activity extends Bins {
  /** Events in each bin, by category. */
  readonly counts: readonly Values[];
  /** Accumulated over the bins, for each state: the first paper's equation 6. */
  readonly content: readonly (readonly number[])[];
  readonly diagnoses: readonly { task: string; labels: readonly { label: string; counts: Values }[] }[];
}

export type RuleReadiness = Pick<Condition, 'rule' | 'status' | 'learned' | 'needed'>;

interface SensorRange extends SensorName {
  readonly rangeS: RangeS;
  /** False when decibels are only relative. */
  readonly calibrated: boolean;
  readonly hits: Hits;
  /** The share of the events that is among the hits, besides the loudest. */
  readonly shownShare: number;
  readonly levels: Levels;
  /** The last states model in the range. Events that another one judged have no state here. */
  readonly modelId: string | null;
  readonly material: Material | null;
  readonly chain: Transition | null;
  /** The alarms that this sensor raised, in order. */
  readonly alarms: readonly { rule: string; timeS: number }[];
}

/** What the history says of a sensor in a range. Bins are numbered from time 0, and empty ones are left out. */
export interface SensorData extends SensorRange {
  readonly categories: readonly Category[];
  readonly binUs: number;
  readonly eventBins: readonly (readonly [
    bin: number,
    events: number,
    energyEu: number,
    loudestDb: number | null,
  ])[];
  readonly stateBins: readonly (readonly [bin: number, events: number, category: number, content: number])[];
  readonly diagnosisBins: readonly (readonly [bin: number, events: number, task: string, label: string])[];
}

/** The same, added up for the range in view. */
export interface SensorFigures extends SensorRange {
  readonly events: number;
  readonly energyEu: number;
  readonly loudestDb: number | null;
  readonly categories: readonly CountedCategory[];
  readonly trend: Trend;
  readonly activity: Activity;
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

/** Evenly spaced values: value i is level i times `perLevel`, at `start + i * step`. */
export interface Curve {
  readonly start: number;
  readonly step: number;
  readonly perLevel: number;
  /** Signed bytes, in base64. */
  readonly levels: string;
}

export interface Traces {
  readonly waveform: Curve;
  /** Volts over hertz, as is the reconstruction. */
  readonly spectrum: Curve;
  readonly reconstruction: Curve | null;
}

export interface EventDetail extends Pick<SensorRange, 'calibrated' | 'material'> {
  readonly hit: Hit;
  readonly category: Category;
  /** Null where its waveform was not kept. */
  readonly traces: Traces | null;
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
  readonly sensors: readonly SensorData[];
  /** Each asset that has a damage index, with its last. */
  readonly damage: readonly Pick<Damage, 'asset' | 'index'>[];
  readonly maps: readonly SourceMap[];
  /** By the ids of some of the sensors' hits. */
  readonly traces: Readonly<Record<string, Traces>>;
  /** The latest occurrences, each as it ended. */
  readonly alarms: readonly Alarm[];
  readonly alarmsRaised: number;
  /** The rules that could not have raised an alarm at the end, once for each sensor. */
  readonly unarmed: readonly RuleReadiness[];
}

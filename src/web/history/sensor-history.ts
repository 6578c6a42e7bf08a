/** What is remembered of one sensor: exact counts in bins of time, and a bounded choice of its events. */

import { isDate } from '../../records/event-time.ts';
import type {
  AeEvent,
  Condition,
  DamageState,
  Diagnosis,
  Progress,
  Transition,
} from '../../records/generated.ts';
import { loudestDbOf } from '../../records/loudest.ts';
import { float32Of } from '../../records/samples.ts';
import type { StreamRecord } from '../../records/stream.ts';
import { decibelsOf, peakOf } from '../../signal/decibels.ts';
import type { Span } from '../views.ts';
import { EventSample, type Quota, type Sampled } from './event-sample.ts';
import { type Merge, TimeBins } from './time-bins.ts';
import { type Trace, traceOf } from './trace.ts';

export const LATEST_SECONDS = 300;
const MAX_RUNS = 64;

export interface Hit extends Sampled, Pick<AeEvent, 'peakFrequencyHz' | 'load'> {
  magnitudeDb: number | null;
  state: Pick<DamageState, 'modelId' | 'state' | 'flag'> | null;
  diagnoses: readonly Pick<Diagnosis, 'task' | 'label' | 'probability'>[];
}

interface Quotas {
  hits(): Quota;
  traces(): Quota;
}

/** The names of the binned series that come and go with the models. */
export const seriesOf = {
  count: (stateOrFlag: number | string): string => `count ${stateOrFlag}`,
  content: (state: number): string => `content ${state}`,
  diagnosis: (task: string, label: string): string => JSON.stringify([task, label]),
};

export class SensorHistory {
  readonly hits: EventSample<Hit>;
  readonly traces: EventSample<Trace>;
  readonly bins: Record<Span, TimeBins> = {
    latest: new TimeBins({ bins: LATEST_SECONDS, widthUs: 1e6, whenFull: 'slide' }),
    // Six doublings make this a second.
    all: new TimeBins({ bins: 512, widthUs: 15_625, whenFull: 'widen' }),
  };
  /** The last state, which tells the model. Counts never mix two models. */
  state: DamageState | null = null;
  readonly stateNames: string[] = [];
  chain: Transition | null = null;
  readonly classifiers = new Map<string, { modelId: string; labels: string[] }>();
  readonly rules = new Map<string, Condition>();
  calibrated = true;
  energyEu = 0;
  loudestDb: number | null = null;
  firstUs = Number.POSITIVE_INFINITY;
  lastUs = Number.NEGATIVE_INFINITY;
  readonly #shiftsUs = new Map<string, number>();

  constructor(quotas: Quotas, pinned: Pick<ReadonlySet<string>, 'has'>) {
    this.hits = new EventSample(quotas.hits, pinned);
    this.traces = new EventSample(quotas.traces, pinned);
  }

  add(record: StreamRecord & { runId: string }): void {
    const timeUs = this.onAxis(record);
    this.firstUs = Math.min(this.firstUs, timeUs);
    this.lastUs = Math.max(this.lastUs, timeUs);
    if (record.kind === 'event') this.#addEvent(record, timeUs);
    else if (record.kind === 'state') this.#addState(record, timeUs);
    else if (record.kind === 'diagnosis') this.#addDiagnosis(record, timeUs);
    else if (record.kind === 'progress') this.#addProgress(record, timeUs);
    else if (record.kind === 'transition') this.chain = record;
  }

  /** Where a record lies on the time axis. Runs without a date each start at 0, so they are laid end to end. */
  onAxis({ runId, timeUs }: { runId: string; timeUs: number }): number {
    let shiftUs = this.#shiftsUs.get(runId);
    if (shiftUs === undefined) {
      const inPlace = this.#shiftsUs.size === 0 || (isDate(timeUs) && isDate(this.lastUs));
      shiftUs = inPlace ? 0 : this.lastUs - (isDate(timeUs) ? timeUs : 0);
      this.#shiftsUs.set(runId, shiftUs);
      if (this.#shiftsUs.size > MAX_RUNS) this.#shiftsUs.delete([...this.#shiftsUs.keys()][0]);
    }
    return timeUs + shiftUs;
  }

  #addEvent(event: AeEvent, timeUs: number): void {
    this.#bin(timeUs, 'events', 'sum', 1);
    this.calibrated = event.calibrated;
    this.energyEu += event.energyEu;
    this.loudestDb = Math.max(this.loudestDb ?? Number.NEGATIVE_INFINITY, loudestDbOf(event));
    const hit = this.#admit(event, timeUs);
    if (!hit) return;
    hit.magnitudeDb = decibelsOf(peakOf(float32Of(event.spectrum)));
    this.traces.admit(hit, () => traceOf(event, timeUs));
  }

  #addState(record: DamageState, timeUs: number): void {
    const { modelId, state, flag } = record;
    if (this.state && this.state.modelId !== modelId) {
      const ranks = [...Array(this.state.stateCount).keys()];
      this.#forget([...[...ranks, 'noise', 'novel'].map(seriesOf.count), ...ranks.map(seriesOf.content)]);
      this.stateNames.length = 0;
    }
    this.state = record;
    this.stateNames[state] = record.stateName;
    this.#bin(timeUs, seriesOf.count(flag === 'ok' ? state : flag), 'sum', 1);
    if (flag === 'ok') this.#bin(timeUs, seriesOf.content(state), 'sum', record.frequencyContent);
    const hit = this.#admit(record, timeUs);
    if (hit) hit.state = { modelId, state, flag };
  }

  #addDiagnosis(record: Diagnosis, timeUs: number): void {
    const { eventId, modelId, task, label, probability } = record;
    const known = this.classifiers.get(task);
    if (known?.modelId !== modelId) {
      this.#forget(known?.labels.map((old) => seriesOf.diagnosis(task, old)) ?? []);
      this.classifiers.set(task, { modelId, labels: Object.keys(record.probabilities).sort() });
    }
    this.#bin(timeUs, seriesOf.diagnosis(task, label), 'sum', 1);
    const hit = this.hits.get(eventId);
    if (hit) hit.diagnoses = [...hit.diagnoses.filter((d) => d.task !== task), { task, label, probability }];
  }

  #addProgress(progress: Progress, timeUs: number): void {
    for (const bins of Object.values(this.bins)) bins.reach(timeUs);
    for (const name of ['detectionLevelDb', 'detectionThresholdDb', 'rmsDb', 'noiseFloorDb'] as const) {
      const value = progress[name];
      // Progress ends the interval that it describes.
      if (value !== null) this.#bin(timeUs - 1, name, 'max', value);
    }
  }

  #admit(record: AeEvent | DamageState, timeUs: number): Hit | undefined {
    const { eventId, peakFrequencyHz, load } = record;
    const hit = {
      eventId,
      timeUs,
      amplitudeDb: record.kind === 'event' ? loudestDbOf(record) : record.amplitudeDb,
      peakFrequencyHz,
      load,
      magnitudeDb: null,
      state: null,
      diagnoses: [],
    };
    return this.hits.admit(hit, () => hit);
  }

  #bin(timeUs: number, name: string, merge: Merge, value: number): void {
    this.bins.latest.add(timeUs, name, merge, value);
    this.bins.all.add(timeUs, name, merge, value);
  }

  #forget(names: readonly string[]): void {
    for (const bins of Object.values(this.bins)) for (const name of names) bins.forget(name);
  }
}

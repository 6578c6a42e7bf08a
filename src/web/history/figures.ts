/** Reads a history as the figures need it. */
import type { Coordinates } from '../../models/source-position.ts';
import type { Material } from '../../models/states/material.ts';
import type { StatesManifest } from '../../models/states/model.ts';
import { isSevere } from '../../models/states/ranks.ts';
import type { Condition } from '../../records/generated.ts';
import { float32Of } from '../../records/samples.ts';
import { peakOf } from '../../signal/decibels.ts';
import { positionsOf, type Setup } from '../../storage/setup.ts';
import type { ModelShelf } from '../model-shelf.ts';
import type * as view from '../views.ts';
import type { History } from './history.ts';
import { type Hit, LATEST_SECONDS, type SensorHistory, seriesOf } from './sensor-history.ts';
import type { Binned } from './time-bins.ts';
import { type Curve, curveOf } from './trace.ts';

const TREND_BINS = 80;
const ACTIVITY_BINS = 128;

export class Figures {
  readonly #history: History;
  readonly #models: ModelShelf;
  readonly #setup: Setup;

  constructor(history: History, models: ModelShelf, setup: Setup) {
    this.#history = history;
    this.#models = models;
    this.#setup = setup;
  }

  summary({ asset, sensor }: view.SensorName, span: view.Span): view.SensorSummary {
    const history = this.#history.of({ asset, sensor });
    const categories = this.#categories(history);
    const bins = history.bins[span].read(TREND_BINS);
    const severe = countsOf(history, bins).filter((_, index) => categories[index].role === 'severe');
    const events = bins.values('events');
    return {
      asset,
      sensor,
      events: sum(categories.map((category) => category.events)),
      energyEu: history.energyEu,
      loudestDb: history.loudestDb,
      calibrated: history.calibrated,
      categories,
      trend: { ...axisOf(bins), events, severe: events.map((_, bin) => sum(severe.map((row) => row[bin]))) },
    };
  }

  sensor(name: view.SensorName, span: view.Span): view.SensorFigures {
    const history = this.#history.of(name);
    const { hits, traces, firstUs, lastUs, chain, state } = history;
    const afterUs =
      span === 'all' ? -Infinity : Math.max(lastUs - LATEST_SECONDS * 1e6, hits.completeAfterUs);
    const shown = span === 'all' ? hits.overall() : hits.after(afterUs);
    const [fine, coarse] = [history.bins[span].read(), history.bins[span].read(ACTIVITY_BINS)];
    return {
      ...this.summary(name, span),
      rangeS: firstUs <= lastUs ? [Math.max(firstUs, afterUs) / 1e6, lastUs / 1e6] : [0, 0],
      points: {
        eventId: shown.map((hit) => hit.eventId),
        timeS: shown.map((hit) => hit.timeUs / 1e6),
        amplitudeDb: shown.map((hit) => short(hit.amplitudeDb)),
        peakKhz: shown.map((hit) => short(hit.peakFrequencyHz / 1000)),
        magnitudeDb: shown.map((hit) => hit.magnitudeDb && short(hit.magnitudeDb)),
        load: shown.map((hit) => hit.load && short(hit.load)),
        category: shown.map((hit) => categoryOf(history, hit)),
        hasWaveform: shown.map((hit) => traces.get(hit.eventId) !== undefined),
      },
      shownShare: span === 'all' ? hits.share : 1,
      levels: levelsOf(history, fine),
      activity: {
        ...axisOf(coarse),
        counts: countsOf(history, coarse),
        diagnoses: diagnosesOf(history, coarse),
      },
      material: this.#material(history),
      chain: chain?.modelId === state?.modelId ? chain : null,
      alarms: this.#alarms(name),
    };
  }

  /** Null for an event whose waveform is not held. */
  async event(name: view.SensorName, eventId: string): Promise<view.EventDetail | null> {
    const history = this.#history.of(name);
    const trace = history.traces.get(eventId);
    if (!trace) return null;
    const { event, waveform, timeUs } = trace;
    const hit = history.hits.get(eventId);
    const model = hit?.state ? await this.#models.statesModel(hit.state.modelId) : undefined;
    const [result] = model && !model.misfit(event) ? await model.reconstruct([event]) : [];
    const { signal: _signal, openae: _openae, spectrum, ...fields } = event;
    const volts = float32Of(spectrum);
    // The model sees the spectrum as shares of its peak.
    const peakVolts = peakOf(volts.subarray(0, model?.band.bins));
    const overHertz = (values: Float32Array): view.PackedCurve =>
      packed(curveOf(values, 0, event.spectrumBinHz));
    return {
      ...fields,
      timeUs,
      waveform: packed(waveform),
      spectrum: overHertz(volts),
      reconstruction: result ? overHertz(result.reconstruction.map((share) => share * peakVolts)) : null,
      category: this.#categories(history)[categoryOf(history, hit)],
      diagnoses: hit?.diagnoses ?? [],
      material: this.#material(history),
    };
  }

  /** Null for an asset on which no source was located. */
  map(asset: string): view.SourceMap | null {
    const sources = this.#history.sources.get(asset);
    if (!sources) return null;
    const placed = sources.sample.overall();
    return {
      asset,
      located: sum([...sources.zones.values()]),
      sensors: positionsOf(this.#setup, asset),
      zones: [...sources.zones].map(([sensor, count]) => ({ sensor, sources: count })),
      sources: placed.map(({ eventId, sensor, amplitudeDb, xMetres, yMetres }) => {
        const at: Coordinates = [short(xMetres ?? 0), short(yMetres ?? 0)];
        return { eventId, sensor, amplitudeDb: short(amplitudeDb), at };
      }),
      isLine: placed.every(({ method }) => method === 'linear'),
    };
  }

  #alarms(name: view.SensorName): view.SensorFigures['alarms'] {
    const { hits } = this.#history.of(name);
    const own = this.#history.alarms.filter(
      ({ asset, sensor }) => asset === name.asset && sensor === name.sensor,
    );
    // An alarm names no run. Its last event tells where it lies when runs are laid end to end.
    const marks = own.map(({ rule, raisedUs, reason }) => {
      const lastEvent = hits.get(reason.eventIds.at(-1) ?? '');
      return { rule, timeS: Math.max(raisedUs, lastEvent?.timeUs ?? 0) / 1e6 };
    });
    return marks.sort((a, b) => a.timeS - b.timeS);
  }

  /** The states by rank, then noise, novel, and events without a state. */
  #categories(history: SensorHistory): view.Category[] {
    const { state, stateNames } = history;
    const outputs = this.#outputs(history);
    const states = ranksOf(history).map(
      (rank): Omit<view.Category, 'events'> => ({
        name: outputs?.states[rank].name ?? stateNames[rank] ?? `state ${rank}`,
        role: isSevere(rank, state?.severeFrom ?? null) ? 'severe' : 'mild',
      }),
    );
    const others = [
      { name: 'noise', role: 'noise' },
      { name: 'novel', role: 'novel' },
      { name: 'no state', role: 'none' },
    ] as const;
    const totals = countsOf(history, history.bins.all.read(1)).map(sum);
    return [...states, ...others].map((category, index) => ({ ...category, events: totals[index] }));
  }

  #outputs({ state }: SensorHistory): StatesManifest['outputs'] | undefined {
    const model = state && this.#models.view(state.modelId);
    return model?.kind === 'states' ? model.outputs : undefined;
  }

  #material(history: SensorHistory): Material | null {
    return this.#outputs(history)?.material ?? this.#setup.material;
  }
}

function ranksOf({ state }: SensorHistory): number[] {
  return [...Array(state?.stateCount ?? 0).keys()];
}

function categoryOf({ state: last }: SensorHistory, hit: Hit | undefined): number {
  const stateCount = last?.stateCount ?? 0;
  if (!hit?.state || hit.state.modelId !== last?.modelId) return stateCount + 2;
  return { ok: hit.state.state, noise: stateCount, novel: stateCount + 1 }[hit.state.flag];
}

function countsOf(history: SensorHistory, bins: Binned): view.Values[] {
  const assigned = [...ranksOf(history), 'noise', 'novel'].map((name) => bins.values(seriesOf.count(name)));
  const rest = bins
    .values('events')
    .map((events, bin) => (events ?? 0) - sum(assigned.map((row) => row[bin])));
  return [...assigned, rest.map((events) => Math.max(0, events))];
}

function diagnosesOf({ classifiers }: SensorHistory, bins: Binned): view.Activity['diagnoses'] {
  return [...classifiers].map(([task, { labels }]) => ({
    task,
    labels: labels.map((label) => ({ label, counts: bins.values(seriesOf.diagnosis(task, label)) })),
  }));
}

function levelsOf(history: SensorHistory, bins: Binned): view.Levels {
  const decibels = (name: string): view.Values => bins.values(name).map((value) => value && short(value));
  return {
    ...axisOf(bins),
    detectionDb: decibels('detectionLevelDb'),
    thresholdDb: decibels('detectionThresholdDb'),
    rmsDb: decibels('rmsDb'),
    noiseFloorDb: decibels('noiseFloorDb'),
    content: ranksOf(history).map((rank) => {
      let total = 0;
      return bins.values(seriesOf.content(rank)).map((value) => {
        total += value ?? 0;
        return short(total);
      });
    }),
  };
}

function axisOf({ startUs, widthUs }: Binned): view.Bins {
  return { startS: startUs / 1e6, widthS: widthUs / 1e6 };
}

function packed({ levels, ...curve }: Curve): view.PackedCurve {
  return { ...curve, levels: Buffer.from(levels.buffer).toString('base64') };
}

/** More digits than a figure can show would only lengthen the JSON. */
function short(value: number): number {
  return Number(value.toPrecision(5));
}

function sum(values: view.Values): number {
  return values.reduce((total: number, value) => total + (value ?? 0), 0);
}

/** Of the latest condition of each rule, those that cannot trip. */
export function unarmedOf(conditions: Iterable<Condition>): view.RuleReadiness[] {
  return [...conditions]
    .filter(({ status }) => status !== 'armed')
    .map(({ rule, status, learned, needed }) => ({ rule, status, learned, needed }));
}

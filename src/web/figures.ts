/** Asks a history for what the figures of a range show. The dashboard and the report both get theirs here. */
import type { Coordinates } from '../models/source-position.ts';
import type { Material } from '../models/states/material.ts';
import { isSevere } from '../models/states/ranks.ts';
import type { AeEvent, Condition, DamageState } from '../records/generated.ts';
import { loudestDbOf } from '../records/loudest.ts';
import { float32Of } from '../records/samples.ts';
import type { Selection } from '../records/selection.ts';
import { peakOf } from '../signal/decibels.ts';
import { positionsOf, type Setup } from '../storage/setup.ts';
import type { History } from '../views/history/history.ts';
import * as ask from '../views/history/panel-queries.ts';
import { type Panel, Panels } from '../views/history/panels.ts';
import { eventIn } from '../views/history/queries.ts';
import { type RangeUs, SensorAxis } from '../views/history/sensor-axis.ts';
import { sourcesIn } from '../views/history/sources.ts';
import { binWidthUs } from './bin-widths.ts';
import { curveOf, waveformOf } from './curve.ts';
import { columnsOf } from './hits.ts';
import type { ModelShelf } from './model-shelf.ts';
import type * as view from './views.ts';

const LEVEL_BINS = 512;

/** How much of a range is fetched. Counts always cover every event. */
export interface Detail {
  /** The bins of a panel's range. */
  binsFor(panel: Panel): number;
  /** About so many events of each panel are drawn one by one. */
  readonly hits: number;
  /** These are among them, as are those that an alarm names. */
  readonly named?: readonly string[];
  /** For a page that cannot ask for an event when it is opened. */
  readonly withFeatures?: boolean;
}

export class Figures {
  readonly #models: ModelShelf;
  readonly #setup: Setup;

  constructor(models: ModelShelf, setup: Setup) {
    this.#models = models;
    this.#setup = setup;
  }

  async sensors(
    history: History,
    shown: readonly Panel[],
    detail: Detail,
    selection?: Selection,
  ): Promise<view.SensorData[]> {
    const panels = new Panels(history, shown, selection);
    const binUs = shown.map((panel) => binWidthUs(panel.range[1] - panel.range[0], detail.binsFor(panel)));
    const levelBinUs = shown.map(({ range }) => binWidthUs(range[1] - range[0], LEVEL_BINS));
    const events = await ask.eventBins(panels, binUs);
    const lasts = await ask.lastOf(panels, 'state');
    const models = lasts.map((last) => last?.modelId ?? '');
    const states = await ask.stateBins(panels, binUs, models);
    const chains = await ask.lastOf(panels, 'transition');
    const diagnoses = await ask.diagnosisBins(panels, binUs);
    const levels = await ask.levelBins(panels, levelBinUs);
    const alarms = await ask.alarmMarks(panels);
    const shares = events.map((bins) =>
      Math.min(1, detail.hits / bins.reduce((sum, bin) => sum + bin.events, 0)),
    );
    const named = [...(detail.named ?? []), ...alarms.flat().flatMap(({ eventIds }) => eventIds)];
    const samples = await ask.sampleOf(
      panels,
      { shares, named, withFeatures: detail.withFeatures ?? false },
      models,
    );
    return shown.map(({ axis: { asset, sensor }, range }, at) => {
      const [last, chain] = [lasts[at], chains[at]];
      return {
        asset,
        sensor,
        rangeS: [range[0] / 1e6, range[1] / 1e6],
        calibrated: events[at].every(({ calibrated }) => calibrated),
        categories: this.#categories(last, states[at]),
        binUs: binUs[at],
        eventBins: events[at].map((one) => [one.bin, one.events, short(one.energyEu), short(one.loudestDb)]),
        stateBins: states[at].map((one) => [one.bin, one.events, categoryOf(one, last), short(one.content)]),
        diagnosisBins: diagnoses[at].map(({ bin, events, task, label }) => [bin, events, task, label]),
        hits: columnsOf(
          samples[at].map((event) => ('diagnoses' in event ? hitOf(event, last) : markOf(event, last))),
        ),
        shownShare: shares[at],
        levels: levelsOf(levels[at], levelBinUs[at], range),
        modelId: last?.modelId ?? null,
        material: this.#material(last),
        chain: chain && chain.modelId === last?.modelId ? chain : null,
        alarms: alarms[at].map(({ rule, atUs }) => ({ rule, timeS: atUs / 1e6 })),
      };
    });
  }

  /** Null for an event that the history does not have. */
  async event(history: History, name: view.SensorName, eventId: string): Promise<view.EventDetail | null> {
    const stored = await eventIn(history, name, eventId);
    if (!stored) return null;
    const { features, whole, diagnoses } = stored;
    const state = stored.state ?? undefined;
    const atUs = (await SensorAxis.of(history, name)).place(features);
    const hit = hitOf({ ...features, atUs, magnitudeDb: null, state: stored.state, diagnoses }, state);
    return {
      hit,
      category: this.#categories(state, state ? [state] : [])[hit.category],
      calibrated: features.calibrated,
      material: this.#material(state),
      traces: whole && (await this.traces(whole, state?.modelId)),
    };
  }

  async traces(event: AeEvent, modelId: string | null | undefined): Promise<view.Traces> {
    const model = modelId ? await this.#models.statesModel(modelId) : undefined;
    const [result] = model && !model.misfit(event) ? await model.reconstruct([event]) : [];
    const volts = float32Of(event.spectrum);
    // The model sees the spectrum as shares of its peak.
    const peakVolts = peakOf(volts.subarray(0, model?.band.bins));
    const overHertz = (values: Float32Array): view.Curve => curveOf(values, 0, event.spectrumBinHz);
    return {
      waveform: waveformOf(event),
      spectrum: overHertz(volts),
      reconstruction: result ? overHertz(result.reconstruction.map((share) => share * peakVolts)) : null,
    };
  }

  /** `rows` is SQL for some of the asset's locations. Null if there are none. */
  async map(history: History, asset: string, rows: string, about: number): Promise<view.SourceMap | null> {
    const { zones, placed } = await sourcesIn(history, rows, about);
    if (zones.length === 0) return null;
    return {
      asset,
      located: zones.reduce((sum, { sources }) => sum + sources, 0),
      sensors: positionsOf(this.#setup, asset),
      zones,
      sources: placed.map(({ eventId, sensor, amplitudeDb, xMetres, yMetres }) => {
        const at: Coordinates = [short(xMetres ?? 0), short(yMetres ?? 0)];
        return { eventId, sensor, amplitudeDb: short(amplitudeDb), at };
      }),
      isLine: placed.every(({ method }) => method === 'linear'),
    };
  }

  /** The states of this one's model by rank, then noise, novel, and events without a state. */
  #categories(
    last: DamageState | undefined,
    seen: readonly Pick<DamageState, 'state' | 'stateName'>[],
  ): view.Category[] {
    const model = last && this.#models.view(last.modelId);
    const named = model?.kind === 'states' ? model.outputs.states : [];
    const states = Array.from(
      { length: last?.stateCount ?? 0 },
      (_, rank): view.Category => ({
        name: named[rank]?.name ?? seen.find(({ state }) => state === rank)?.stateName ?? `state ${rank}`,
        role: isSevere(rank, last?.severeFrom ?? null) ? 'severe' : 'mild',
      }),
    );
    return [
      ...states,
      { name: 'noise', role: 'noise' },
      { name: 'novel', role: 'novel' },
      { name: 'no state', role: 'none' },
    ];
  }

  #material(last: DamageState | undefined): Material | null {
    const model = last && this.#models.view(last.modelId);
    return (model?.kind === 'states' && model.outputs.material) || this.#setup.material;
  }
}

function categoryOf(own: ask.PlottedEvent['state'], last: DamageState | undefined): number {
  const stateCount = last?.stateCount ?? 0;
  return own ? { ok: own.state, noise: stateCount, novel: stateCount + 1 }[own.flag] : stateCount + 2;
}

function markOf(event: ask.PlottedEvent, last: DamageState | undefined): view.Mark {
  return {
    eventId: event.eventId,
    timeS: event.atUs / 1e6,
    amplitudeDb: short(loudestDbOf(event)),
    peakKhz: short(event.peakFrequencyHz / 1000),
    magnitudeDb: short(event.magnitudeDb),
    load: short(event.load),
    category: categoryOf(event.state, last),
  };
}

function hitOf(event: ask.DescribedEvent, last: DamageState | undefined): view.Hit {
  const { counts, label, saturated, interference, louderDb } = event;
  return {
    ...markOf(event, last),
    ...{ counts, label, saturated, interference },
    triggerDb: louderDb === null ? null : short(event.amplitudeDb),
    energyEu: short(event.energyEu),
    riseTimeUs: short(event.riseTimeUs),
    durationUs: short(event.durationUs),
    diagnoses:
      event.diagnoses?.map(({ task, label, probability }) => [task, label, short(probability)]) ?? [],
  };
}

function levelsOf(rows: readonly ask.LevelBins[], binUs: number, [fromUs]: RangeUs): view.Levels {
  const first = Math.floor((fromUs - 1) / binUs);
  const series = (name: keyof ask.LevelBins): view.Values => {
    const values = Array<number | null>((rows.at(-1)?.bin ?? first - 1) - first + 1).fill(null);
    // The later bins first, so that a bin's own value wins over one that reaches back into it.
    for (const row of rows.toReversed())
      values.fill(short(row[name]), Math.max(0, row.firstBin - first), row.bin - first + 1);
    return values;
  };
  return {
    startS: (first * binUs) / 1e6,
    widthS: binUs / 1e6,
    detectionDb: series('detectionLevelDb'),
    thresholdDb: series('detectionThresholdDb'),
    rmsDb: series('rmsDb'),
    noiseFloorDb: series('noiseFloorDb'),
  };
}

/** More digits than a figure can show would only lengthen the JSON. */
function short<T extends number | null>(value: T): T {
  return (value && Number(value.toPrecision(5))) as T;
}

/** Of the latest condition of each rule, those that cannot trip. */
export function unarmedOf(conditions: readonly Condition[]): view.RuleReadiness[] {
  return conditions
    .filter(({ status }) => status !== 'armed' && status !== 'retired')
    .map(({ rule, status, learned, needed }) => ({ rule, status, learned, needed }));
}

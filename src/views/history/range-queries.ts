/** What the figures of one sensor ask of a range of time. Bins are numbered from time 0. */
import type { AeEvent, DamageState, Diagnosis, Transition } from '../../records/generated.ts';
import { columnsOfKind, namesOf } from './columns.ts';
import { literal } from './database.ts';
import { LOUDEST_DB } from './queries.ts';
import { KEY_RANGE, LEVELS } from './tables.ts';
import type { RangeUs, TimeAxis } from './time-axis.ts';
import type { Place } from './waveforms.ts';

const LOUDEST_SHOWN = 40;
const MAX_ALARMS_SHOWN = 500;

export const SHOWN_FEATURES = [
  ...([
    'eventId',
    'amplitudeDb',
    'louderDb',
    'peakFrequencyHz',
    'energyEu',
    'riseTimeUs',
    'durationUs',
  ] as const),
  ...(['counts', 'load', 'label', 'saturated', 'interference'] as const),
];

export type ShownFeatures = Pick<AeEvent, (typeof SHOWN_FEATURES)[number]>;
export type Verdict = Pick<Diagnosis, 'task' | 'label' | 'probability'>;

export interface SampledEvent extends ShownFeatures {
  readonly atUs: number;
  readonly magnitudeDb: number | null;
  readonly state: Pick<DamageState, 'state' | 'flag'> | null;
  readonly diagnoses: readonly Verdict[] | null;
}

/** Which events stand for all: an even share, the loudest, and those that are named. */
export interface Sampling {
  readonly share: number;
  readonly named: readonly string[];
}

interface Binned {
  readonly bin: number;
  readonly events: number;
}

export type EventBin = Binned & { energyEu: number; loudestDb: number | null; calibrated: boolean };
export type StateBin = Binned & Pick<DamageState, 'state' | 'stateName' | 'flag'> & { content: number };
export type DiagnosisBin = Binned & Pick<Diagnosis, 'task' | 'label'>;
/** Old levels are kept by the minute, so one may cover several bins. */
export type LevelBins = Record<(typeof LEVELS)[number], number | null> & { firstBin: number; bin: number };

export class RangeQueries {
  readonly #axis: TimeAxis;
  readonly #range: RangeUs;

  constructor(axis: TimeAxis, range: RangeUs) {
    this.#axis = axis;
    this.#range = range;
  }

  eventBins(binUs: number): Promise<EventBin[]> {
    return this.#ask(`SELECT ${binOf('atUs', binUs)} AS bin, count(*) AS events, coalesce(sum(energyEu), 0) AS energyEu,
        max(${LOUDEST_DB}) FILTER (NOT interference) AS loudestDb, bool_and(calibrated) AS calibrated
      FROM ${this.#in('events')} GROUP BY bin ORDER BY bin`);
  }

  /** Ranks mean nothing across models, so the states of one are counted. */
  stateBins(binUs: number, modelId: string): Promise<StateBin[]> {
    return this.#ask(`SELECT ${binOf('atUs', binUs)} AS bin, state, flag, any_value(stateName) AS stateName,
        count(*) AS events, coalesce(sum(frequencyContent), 0) AS content
      FROM ${this.#in('states')} WHERE modelId = ${literal(modelId)} GROUP BY bin, state, flag ORDER BY bin, state, flag`);
  }

  /** For each task, those of its last classifier in the range. */
  diagnosisBins(binUs: number): Promise<DiagnosisBin[]> {
    return this.#ask(`SELECT bin, task, label, events FROM (
        SELECT ${binOf('atUs', binUs)} AS bin, task, label, modelId, count(*) AS events, max(seq) AS lastSeq
        FROM ${this.#in('diagnoses')} GROUP BY bin, task, label, modelId)
      QUALIFY modelId = arg_max(modelId, lastSeq) OVER (PARTITION BY task) ORDER BY bin, task, label`);
  }

  /** Progress ends the interval that it describes. */
  levelBins(binUs: number): Promise<LevelBins[]> {
    return this.#ask(`SELECT ${binOf('atUs - 1', binUs)} AS bin,
        ${binOf('min(atUs - 1 - 1000000 * (coalesce(seconds, 1) - 1)::BIGINT)', binUs)} AS firstBin,
        ${LEVELS.map((name) => `max(${name}) AS ${name}`).join(', ')}
      FROM ${this.#in('levels')} GROUP BY bin ORDER BY bin`);
  }

  lastState(): Promise<DamageState | undefined> {
    return this.#last('states', 'state');
  }

  lastTransition(): Promise<Transition | undefined> {
    return this.#last('transitions', 'transition');
  }

  /** Drawn by the events' keys, so the same events are chosen in whatever order they came. */
  sample({ share, named }: Sampling, modelId: string): Promise<SampledEvent[]> {
    const events = this.#in('events');
    const chosen = `eventKey IN (SELECT eventKey FROM chosen)`;
    return this.#ask(
      `WITH chosen AS MATERIALIZED (
         SELECT eventKey, atUs, magnitudeDb, ${SHOWN_FEATURES.join(', ')} FROM ${events} WHERE eventKey IN (
           SELECT eventKey FROM ${events} WHERE eventKey < ${Math.ceil(share * KEY_RANGE)}
           UNION (SELECT eventKey FROM ${events} ORDER BY ${LOUDEST_DB} DESC, eventKey LIMIT ${LOUDEST_SHOWN})
           UNION SELECT keyOf(id) FROM unnest($1::JSON::VARCHAR[]) named (id))),
       judged AS (
         SELECT eventKey, arg_max({state: state, flag: flag}, seq) AS state FROM ${this.#in('states')}
         WHERE ${chosen} AND modelId = ${literal(modelId)} GROUP BY eventKey),
       diagnosed AS (
         SELECT eventKey, list(verdict ORDER BY task) AS diagnoses FROM (
           SELECT eventKey, task, arg_max({task: task, label: label, probability: probability}, seq) AS verdict
           FROM ${this.#in('diagnoses')} WHERE ${chosen} GROUP BY eventKey, task)
         GROUP BY eventKey)
       SELECT * EXCLUDE (eventKey) FROM chosen LEFT JOIN judged USING (eventKey) LEFT JOIN diagnosed USING (eventKey)
       ORDER BY atUs, eventId`,
      [JSON.stringify(named)],
    );
  }

  /** Where the stored waveforms of the events most worth a look lie: the named, the loudest, then an even share. */
  waveforms(named: readonly string[], limit: number): Promise<Place[]> {
    return this.#ask(
      `SELECT segment, start, length FROM ${this.#in('waveform_index')}
       ORDER BY eventId IN (SELECT unnest($1::JSON::VARCHAR[])) DESC,
         least(row_number() OVER (ORDER BY loudestDb DESC, eventKey), ${Math.min(LOUDEST_SHOWN, Math.ceil(limit / 2)) + 1}),
         eventKey
       LIMIT ${limit}`,
      [JSON.stringify(named)],
    );
  }

  /** An alarm names no run, but the ids of its events do. */
  alarms(): Promise<{ rule: string; atUs: number; eventIds: string[] }[]> {
    const run = `replace(replace(split_part(reason.eventIds[-1], '/', 3), '%2F', '/'), '%25', '%')`;
    const raised = `(SELECT *, ${run} AS runId FROM alarms WHERE change = 'raised')`;
    // An alarm may be raised a little after the sensor's last event.
    const [fromUs, toUs] = this.#range;
    const rows = this.#axis.rowsOf(raised, [fromUs, toUs < this.#axis.whole[1] ? toUs : toUs + 1e6]);
    return this.#ask(`FROM (SELECT rule, atUs, reason.eventIds FROM ${rows} ORDER BY atUs DESC, rule LIMIT ${MAX_ALARMS_SHOWN})
      ORDER BY atUs, rule`);
  }

  #in(table: string): string {
    return this.#axis.rowsOf(table, this.#range);
  }

  #ask<Row>(sql: string, params?: string[]): Promise<Row[]> {
    return this.#axis.history.rows(sql, params);
  }

  /** Its time is found first, so that the other columns are read for one row alone. */
  async #last<Row>(table: string, kind: 'state' | 'transition'): Promise<Row | undefined> {
    const [{ atUs }] = await this.#ask<{ atUs: number | null }>(
      `SELECT max(atUs) AS atUs FROM ${this.#in(table)}`,
    );
    if (atUs === null) return undefined;
    const rows = this.#axis.rowsOf(table, [atUs, atUs + 1]);
    return (
      await this.#ask<Row>(`SELECT ${namesOf(columnsOfKind(kind))} FROM ${rows} ORDER BY seq DESC LIMIT 1`)
    )[0];
  }
}

function binOf(time: string, binUs: number): string {
  return `floor((${time}) / ${binUs})::BIGINT`;
}

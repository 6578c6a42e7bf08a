/** What figures ask of their panels. Each answer has a list for each panel. Bins are numbered from time 0. */
import type { AeEvent, DamageState, Diagnosis } from '../../records/generated.ts';
import { KINDS } from '../../records/kinds.ts';
import type { RecordOf } from '../../records/stream.ts';
import { columnsOfKind, namesOf } from './columns.ts';
import { literal } from './database.ts';
import type { Panels } from './panels.ts';
import { LOUDEST_DB } from './queries.ts';
import { KEY_RANGE, LEVELS } from './tables.ts';
import type { Place } from './waveforms.ts';

const LOUDEST_SHOWN = 40;
const MAX_ALARMS_SHOWN = 500;

const PLOTTED = ['eventId', 'amplitudeDb', 'louderDb', 'peakFrequencyHz', 'load'] as const;
const LISTED = [
  'energyEu',
  'riseTimeUs',
  'durationUs',
  'counts',
  'label',
  'saturated',
  'interference',
] as const;

export interface PlottedEvent extends Pick<AeEvent, (typeof PLOTTED)[number]> {
  readonly atUs: number;
  readonly magnitudeDb: number | null;
  readonly state: Pick<DamageState, 'state' | 'flag'> | null;
}

export interface DescribedEvent extends PlottedEvent, Pick<AeEvent, (typeof LISTED)[number]> {
  readonly diagnoses: readonly Pick<Diagnosis, 'task' | 'label' | 'probability'>[] | null;
}

/** Which events stand for all: an even share, the loudest, and those that are named. */
export interface Sampling {
  readonly shares: readonly number[];
  readonly named: readonly string[];
  /** Also reads what only an opened event shows. */
  readonly withFeatures: boolean;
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

const BIN = 'floor(atUs / binUs)::BIGINT AS bin';

export function eventBins(panels: Panels, binUs: readonly number[]): Promise<EventBin[][]> {
  return panels.ask(`SELECT panel, ${BIN}, count(*) AS events, coalesce(sum(energyEu), 0) AS energyEu,
      max(CASE WHEN NOT interference THEN ${LOUDEST_DB} END) AS loudestDb, bool_and(calibrated) AS calibrated
    FROM ${panels.rowsOf('events', { binUs })} GROUP BY panel, bin ORDER BY bin`);
}

/** Ranks mean nothing across models, so the states of one are counted. */
export function stateBins(
  panels: Panels,
  binUs: readonly number[],
  model: readonly string[],
): Promise<StateBin[][]> {
  return panels.ask(`SELECT panel, ${BIN}, state, flag, any_value(stateName) AS stateName,
      count(*) AS events, coalesce(sum(frequencyContent), 0) AS content
    FROM ${panels.rowsOf('states', { binUs, model })} WHERE modelId = model
    GROUP BY panel, bin, state, flag ORDER BY bin, state, flag`);
}

/** For each task, those of its last classifier in the range. */
export function diagnosisBins(panels: Panels, binUs: readonly number[]): Promise<DiagnosisBin[][]> {
  return panels.ask(`SELECT panel, bin, task, label, events FROM (
      SELECT panel, ${BIN}, task, label, modelId, count(*) AS events, max(seq) AS lastSeq
      FROM ${panels.rowsOf('diagnoses', { binUs })} GROUP BY panel, bin, task, label, modelId)
    QUALIFY modelId = arg_max(modelId, lastSeq) OVER (PARTITION BY panel, task) ORDER BY bin, task, label`);
}

/** Progress ends the interval that it describes. */
export function levelBins(panels: Panels, binUs: readonly number[]): Promise<LevelBins[][]> {
  return panels.ask(`SELECT panel, floor((atUs - 1) / binUs)::BIGINT AS bin,
      floor(min((atUs - 1 - 1000000::BIGINT * (seconds - 1)) / binUs))::BIGINT AS firstBin,
      ${LEVELS.map((name) => `max(${name}) AS ${name}`).join(', ')}
    FROM (SELECT *, 1 AS seconds FROM ${panels.rowsOf('levels', { binUs })}
      UNION ALL BY NAME FROM ${panels.rowsOf('old_levels', { binUs })}) GROUP BY panel, bin ORDER BY bin`);
}

/** Its time is found first, so that the other columns are read for one row alone. */
export async function lastOf<K extends 'state' | 'transition'>(
  panels: Panels,
  kind: K,
): Promise<(RecordOf<K> | undefined)[]> {
  const { topic } = KINDS[kind];
  const ends = await panels.ask<{ atUs: number }>(
    `SELECT panel, max(atUs) AS atUs FROM ${panels.rowsOf(topic)} GROUP BY panel`,
  );
  const lastRows = panels.over(({ range }, index) => {
    const [end] = ends[index];
    return end ? [end.atUs, end.atUs + 1] : [range[0], range[0]];
  });
  const found = await lastRows.ask<RecordOf<K>>(
    `SELECT panel, ${namesOf(columnsOfKind(kind))} FROM ${lastRows.rowsOf(topic)} ORDER BY seq`,
  );
  return found.map((records) => records.at(-1));
}

/** Drawn by the events' keys, so the same events are chosen in whatever order they came. */
export function sampleOf(
  panels: Panels,
  { shares, named, withFeatures }: Sampling,
  model: readonly string[],
): Promise<(PlottedEvent | DescribedEvent)[][]> {
  const events = panels.rowsOf('events', { keyLimit: shares.map((share) => Math.ceil(share * KEY_RANGE)) });
  const isChosen = 'eventKey IN (SELECT eventKey FROM chosen)';
  return panels.ask(`WITH chosen AS MATERIALIZED (
      SELECT panel, eventKey, atUs, magnitudeDb, ${[...PLOTTED, ...(withFeatures ? LISTED : [])].join(', ')} FROM ${events}
      WHERE eventKey < keyLimit OR eventKey IN (
        SELECT unnest(${loudestKeys(LOUDEST_DB)}) FROM ${events} GROUP BY panel UNION ALL ${keysOf(named)})),
    judged AS (
      SELECT panel, eventKey, arg_max({state: state, flag: flag}, seq) AS state FROM ${panels.rowsOf('states', { model })}
      WHERE ${isChosen} AND modelId = model GROUP BY panel, eventKey),
    diagnosed AS (
      SELECT panel, eventKey, list(verdict ORDER BY task) AS diagnoses FROM (
        SELECT panel, eventKey, task, arg_max({task: task, label: label, probability: probability}, seq) AS verdict
        FROM ${panels.rowsOf('diagnoses')} WHERE ${isChosen} GROUP BY panel, eventKey, task)
      GROUP BY panel, eventKey)
    SELECT * EXCLUDE (eventKey) FROM chosen LEFT JOIN judged USING (panel, eventKey)
    ${withFeatures ? 'LEFT JOIN diagnosed USING (panel, eventKey)' : ''}
    ORDER BY atUs, eventId`);
}

/** Where the stored waveforms of the events most worth a look lie: the named, the loudest, then an even share. */
export function waveformPlaces(panels: Panels, named: readonly string[], most: number): Promise<Place[][]> {
  const loudest = Math.min(LOUDEST_SHOWN, Math.ceil(most / 2));
  return panels.ask(`SELECT panel, segment, start, length FROM (
      SELECT *, eventKey IN (${keysOf(named)}) AS isNamed,
        row_number() OVER (PARTITION BY panel ORDER BY loudestDb DESC, eventKey) AS rank
      FROM ${panels.rowsOf('waveform_index')})
    QUALIFY row_number() OVER (PARTITION BY panel ORDER BY isNamed DESC, least(rank, ${loudest + 1}), eventKey) <= ${most}
    ORDER BY eventKey`);
}

/** An alarm names no run, but the ids of its events do. */
export function alarmMarks(panels: Panels): Promise<{ rule: string; atUs: number; eventIds: string[] }[][]> {
  const run = `replace(replace(split_part(reason.eventIds[-1], '/', 3), '%2F', '/'), '%25', '%')`;
  const raised = `(SELECT *, ${run} AS runId FROM alarms WHERE change = 'raised')`;
  // An alarm may be raised a little after the sensor's last event.
  const longer = panels.over(({ axis, range: [fromUs, toUs] }) => [
    fromUs,
    toUs < axis.whole[1] ? toUs : toUs + 1e6,
  ]);
  return longer.ask(`SELECT panel, rule, atUs, reason.eventIds FROM ${longer.rowsOf(raised)}
    QUALIFY row_number() OVER (PARTITION BY panel ORDER BY atUs DESC, rule) <= ${MAX_ALARMS_SHOWN} ORDER BY atUs, rule`);
}

function keysOf(eventIds: readonly string[]): string {
  return `SELECT keyOf(id) FROM unnest(${literal(JSON.stringify(eventIds))}::JSON::VARCHAR[]) named (id)`;
}

/** SQL for a list. It ranks by one number, in which an event's key decides among equals. */
export function loudestKeys(decibels: string): string {
  return `arg_max(eventKey, round(1000 * ${decibels}) + eventKey / ${KEY_RANGE}, ${LOUDEST_SHOWN})`;
}

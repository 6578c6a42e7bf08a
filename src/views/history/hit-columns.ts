/** The columns of the hit table, each with the SQL that fills it in the query of `hits.ts`. */
import { UNDATED_SPAN_US } from '../../records/event-time.ts';
import type { Selection } from '../../records/selection.ts';
import type { Kind } from '../../records/stream.ts';
import { columnsOf } from '../../records/without-bulk.ts';
import { columnsOfKind, DATE } from './columns.ts';
import { identifier, literal } from './database.ts';
import type { History } from './history.ts';

export interface HitColumn {
  readonly name: string;
  readonly type: string;
  readonly sql: string;
}

const FEATURES = `amplitudeDb louderDb energyEu peakFrequencyHz riseTimeUs durationUs counts signalStrengthNvs
  raMsPerVolt averageFrequencyHz thresholdDb crossingOffsetUs onsetOffsetUs`.split(/\s+/);

/** Where the source did not say, a dated recording starts with the first record that is known of it. */
const START_US = `coalesce(event.recordingStartUs, if(event.timeUs < ${UNDATED_SPAN_US}, 0, run.firstUs))`;

/** Those of a task, and the OpenAE features, are there only if the selection has any. */
export async function hitColumnsOf(history: History, selection: Selection): Promise<HitColumn[]> {
  const where = history.where(selection);
  const tasks = await history.rows<{ task: string }>(
    `SELECT DISTINCT task FROM diagnoses WHERE ${where} ORDER BY task`,
  );
  const withOpenAe = await history.rows(
    `SELECT 1 AS found FROM events WHERE ${where} AND openae NOTNULL LIMIT 1`,
  );
  return withDistinctNames([
    ...fieldsOf('event', 'asset', 'sensor', 'eventId'),
    // `hitsPage` fills it.
    { name: 'time', type: DATE, sql: 'NULL' },
    { name: 'seconds', type: 'DOUBLE', sql: `(event.timeUs - ${START_US}) / 1e6` },
    ...fieldsOf('event', ...FEATURES),
    ...(withOpenAe.length > 0 ? openAeColumns() : []),
    ...fieldsOf('event', 'saturated', 'calibrated', 'inhibited', 'interference'),
    ...fieldsOf('state', 'state', 'stateName', 'flag'),
    { name: 'severe', type: 'BOOLEAN', sql: 'state.state >= coalesce(state.severeFrom, state.stateCount)' },
    ...fieldsOf('state', 'damageMode', 'modelId'),
    ...tasks.flatMap(({ task }) => taskColumns(task)),
    { name: 'locationMethod', type: 'VARCHAR', sql: 'location.method' },
    { name: 'zone', type: 'VARCHAR', sql: 'location.sensor' },
    ...fieldsOf('location', 'xMetres', 'yMetres', 'residualMetres'),
    { name: 'firstEventId', type: 'VARCHAR', sql: 'location.eventId' },
    { name: 'load', type: 'DOUBLE', sql: 'event.load * coalesce(event.loadUnitNewtons, 1)' },
    { name: 'loadUnit', type: 'VARCHAR', sql: "if(event.load * event.loadUnitNewtons NOTNULL, 'N', NULL)" },
    ...fieldsOf('event', 'label', 'runId', 'timeUs'),
  ]);
}

function fieldsOf(kind: Kind, ...names: string[]): HitColumn[] {
  const types = columnsOfKind(kind);
  return names.map((name) => ({ name, type: types[name], sql: `${kind}.${identifier(name)}` }));
}

function openAeColumns(): HitColumn[] {
  return columnsOf('event')
    .filter((path) => path.startsWith('openae.'))
    .map((path) => ({ name: path, type: 'DOUBLE', sql: `event.${path}` }));
}

function taskColumns(task: string): HitColumn[] {
  const verdict = `diagnosis.byTask[${literal(task)}]`;
  return [
    { name: `diagnosis_${task}`, type: 'VARCHAR', sql: `${verdict}.label` },
    { name: `probability_${task}`, type: 'DOUBLE', sql: `${verdict}.probability` },
  ];
}

/** A task's name is the user's text. A column's is one word, and differs from the others in more than case. */
function withDistinctNames(columns: readonly HitColumn[]): HitColumn[] {
  const taken = new Set<string>();
  return columns.map((column) => {
    let name = column.name.replace(/[^\p{L}\p{N}]/gu, '_');
    while (taken.has(name.toLowerCase())) name += '_';
    taken.add(name.toLowerCase());
    return { ...column, name };
  });
}

/** The questions that the dashboard, the report and the API all ask of a history. */
import type { AeEvent, Alarm, DamageState, Diagnosis, Location } from '../../records/generated.ts';
import { KINDS } from '../../records/kinds.ts';
import type { Selection } from '../../records/selection.ts';
import type { DataKind, RecordOf } from '../../records/stream.ts';
import type { WithoutBulk } from '../../records/without-bulk.ts';
import { columnsOfKind, namesOf } from './columns.ts';
import { identifier, literal } from './database.ts';
import type { History } from './history.ts';
import type { Place } from './waveforms.ts';

/** The peak that rules and states go by, as `loudestDbOf` gives it. */
export const LOUDEST_DB = 'coalesce(louderDb, amplitudeDb)';

/** A location is dated by its first hit, and sound crosses any structure in less than this. */
export const GROUP_US = 1e6;

export interface SensorName {
  readonly asset: string;
  readonly sensor: string;
}

export interface SensorExtent extends SensorName {
  /** Null for a sensor that has had neither an event nor progress. */
  readonly firstUs: number | null;
  readonly lastUs: number | null;
}

export interface Summary {
  readonly events: number;
  readonly energyEu: number;
  /** Interference is no sound, and is left out. */
  readonly loudestDb: number | null;
  readonly firstUs: number | null;
  readonly lastUs: number | null;
  readonly states: readonly (Pick<DamageState, 'modelId' | 'state' | 'stateName' | 'flag'> & {
    events: number;
  })[];
  readonly alarmsRaised: number;
}

export interface StoredEvent {
  readonly features: WithoutBulk<AeEvent>;
  /** With waveform and spectrum. Null once those have made room for others. */
  readonly whole: AeEvent | null;
  readonly state: DamageState | null;
  readonly diagnoses: readonly Diagnosis[];
  readonly location: Location | null;
}

export function selectionOfSensor({ asset, sensor }: SensorName): Selection {
  return { assets: [asset], sensors: [sensor] };
}

/** Whatever times the selection has, these are the sensors' whole extents. */
export function sensorsIn(history: History, { assets, sensors }: Selection = {}): Promise<SensorExtent[]> {
  return history.rows(`SELECT asset, sensor, min(firstUs) AS firstUs, max(lastUs) AS lastUs
    FROM runs WHERE ${history.where({ assets, sensors })} GROUP BY ALL ORDER BY asset, sensor`);
}

export async function summaryOf(history: History, selection: Selection): Promise<Summary> {
  const where = history.where(selection);
  const [events] = await history.rows<Omit<Summary, 'states' | 'alarmsRaised'>>(`
    SELECT count(*) AS events, coalesce(sum(energyEu), 0) AS energyEu,
      max(${LOUDEST_DB}) FILTER (NOT interference) AS loudestDb, min(timeUs) AS firstUs, max(timeUs) AS lastUs
    FROM events WHERE ${where}`);
  const states = await history.rows<Summary['states'][number]>(
    `SELECT modelId, state, stateName, flag, count(*) AS events FROM states WHERE ${where} GROUP BY ALL ORDER BY ALL`,
  );
  return { ...events, alarmsRaised: await alarmsRaisedIn(history, selection), states };
}

export async function alarmsRaisedIn(history: History, selection: Selection): Promise<number> {
  const [{ raised }] = await history.rows<{ raised: number }>(
    `SELECT count(*) AS raised FROM alarms WHERE ${history.where(selection)} AND change = 'raised'`,
  );
  return raised;
}

/** Records as their topic had them, less the bulk arrays. `rest` is the SQL after WHERE. */
export function recordsWhere<K extends DataKind>(
  history: History,
  kind: K,
  rest: string,
): Promise<WithoutBulk<RecordOf<K>>[]> {
  return history.rows(
    `SELECT ${namesOf(columnsOfKind(kind))} FROM ${identifier(KINDS[kind].topic)} WHERE ${rest}`,
  );
}

/** How things stood at the selection's end: the last record to come before it, for each value of these columns. */
export function lastRecords<K extends DataKind>(
  history: History,
  kind: K,
  selection: Selection,
  by: readonly (keyof RecordOf<K> & string)[],
): Promise<WithoutBulk<RecordOf<K>>[]> {
  const where = history.where({ ...selection, fromUs: undefined });
  const keys = by.map(identifier).join(', ');
  const lasts = `SELECT max(seq) FROM ${identifier(KINDS[kind].topic)} WHERE ${where} GROUP BY ${keys}`;
  return recordsWhere(history, kind, `${where} AND seq IN (${lasts}) ORDER BY ${keys}`);
}

/**
 * The latest occurrences of alarms that were raised in the selection, each as it ended. One that was raised again
 * while it stood ends when the alarm next clears.
 */
export function occurrencesIn(history: History, selection: Selection, limit: number): Promise<Alarm[]> {
  const { assets, sensors, fromUs, toUs } = selection;
  return history.rows(`
    WITH changes AS (
      SELECT *, first_value(CASE WHEN NOT active THEN state END IGNORE NULLS) OVER (
        PARTITION BY asset, rule ORDER BY seq ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS clearedTo
      FROM alarms WHERE ${history.where({ assets })}
      QUALIFY seq = max(seq) OVER (PARTITION BY asset, rule, occurrence, raisedUs)),
    ended AS (SELECT * REPLACE (clearedTo IS NULL AS active, coalesce(clearedTo, state) AS state) FROM changes)
    SELECT ${namesOf(columnsOfKind('alarm'))} FROM ended
    WHERE occurrence > 0 AND seq IN (
      SELECT seq FROM (SELECT seq, sensor, raisedUs AS timeUs FROM ended) WHERE ${history.where({ sensors, fromUs, toUs })})
    ORDER BY raisedUs DESC, asset, rule, occurrence DESC LIMIT ${limit}`);
}

/** Undefined for an event that the history does not have. */
export async function eventIn(
  history: History,
  name: SensorName,
  eventId: string,
): Promise<StoredEvent | undefined> {
  const isIt = `eventKey = keyOf(${literal(eventId)}) AND eventId = ${literal(eventId)}`;
  const own = `${history.where(selectionOfSensor(name))} AND ${isIt}`;
  const [features] = await recordsWhere(history, 'event', `${own} LIMIT 1`);
  if (!features) return undefined;
  const { timeUs } = features;
  const results = `${own} AND timeUs = ${timeUs}`;
  const [state = null] = await recordsWhere(history, 'state', `${results} ORDER BY seq DESC LIMIT 1`);
  const diagnoses = await recordsWhere(
    history,
    'diagnosis',
    `${results} QUALIFY seq = max(seq) OVER (PARTITION BY task) ORDER BY task`,
  );
  const near = history.where({ assets: [name.asset], fromUs: timeUs - GROUP_US, toUs: timeUs + GROUP_US });
  const [location = null] = await recordsWhere(
    history,
    'location',
    `${near} AND list_contains(eventIds, ${literal(eventId)}) LIMIT 1`,
  );
  const whole = async (): Promise<AeEvent | null> => {
    const [place] = await history.rows<Place>(
      `SELECT segment, start, length FROM waveform_index WHERE ${results}`,
    );
    return place ? history.waveforms.read(place) : null;
  };
  // It may have been moved to a newer file between the query and the read.
  return { features, whole: (await whole()) ?? (await whole()), state, diagnoses, location };
}

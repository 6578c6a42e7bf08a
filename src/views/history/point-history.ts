/** The past of a point: its value after each record that bears on it. */
import { KINDS } from '../../records/kinds.ts';
import type { Selection } from '../../records/selection.ts';
import type { DataRecord } from '../../records/stream.ts';
import type { Stored } from '../current/points.ts';
import { highest, type Subject } from '../current/subjects.ts';
import { identifier } from './database.ts';
import type { History } from './history.ts';
import { beyond, type Cursor, picked, recordsOf, type Series, whereOf } from './pages.ts';
import { recordsWhere } from './queries.ts';

/** What one record says of the sensor or asset that holds it. */
interface Sample {
  readonly holder: string;
  readonly value: number | null;
}

/** As in the present, the highest counts where the subject has several sensors or assets. */
export function pastOf(history: History, stored: Stored, names: Subject['names']): Series<number | null> {
  const samples = samplesOf(history, stored, selectionOf(names));
  const isOneHolder = names.length === holderColumnsOf(stored).length;
  return async (times, paging) => {
    const page = await samples(times, paging);
    const oldestFirst = paging.newestFirst ? page.toReversed() : page;
    const before =
      isOneHolder || page.length === 0 ? [] : await samplesBefore(history, stored, names, oldestFirst[0]);
    const values = new Map(before.map(({ holder, value }) => [holder, value]));
    const rows = oldestFirst.map(({ item: { holder, value }, ...place }) => {
      values.set(holder, value);
      return { ...place, item: highest([...values.values()], (one) => one) };
    });
    return paging.newestFirst ? rows.reverse() : rows;
  };
}

function samplesOf(history: History, stored: Stored, selection: Selection): Series<Sample> {
  return picked(recordsOf(history, stored.kind, selection), (record) =>
    sampleIn(stored, record as DataRecord),
  );
}

function sampleIn(stored: Stored, record: DataRecord): Sample | undefined {
  const value = stored.numberIn(record);
  return value === undefined ? undefined : { holder: JSON.stringify(holderOf(stored, record)), value };
}

/** How each holder stood before a place. */
async function samplesBefore(
  history: History,
  stored: Stored,
  names: Subject['names'],
  place: Cursor,
): Promise<Sample[]> {
  const holder = holderColumnsOf(stored).join(', ');
  const before = `${whereOf(history, stored.kind, selectionOf(names))} AND ${beyond(place, '<')}`;
  const lasts = await recordsWhere(
    history,
    stored.kind,
    `${before} AND (${holder}, timeUs) IN (
       SELECT ${holder}, max(timeUs) FROM ${identifier(KINDS[stored.kind].topic)} WHERE ${before} GROUP BY ALL)
     QUALIFY seq = max(seq) OVER (PARTITION BY ${holder})`,
  );
  const samples: Sample[] = [];
  for (const last of lasts as DataRecord[]) {
    const earlier = samplesOf(history, stored, selectionOf(holderOf(stored, last)));
    const sample =
      sampleIn(stored, last) ?? (await earlier({}, { after: place, newestFirst: true, limit: 1 }))[0]?.item;
    if (sample) samples.push(sample);
  }
  return samples;
}

function holderColumnsOf({ kind }: Stored): readonly ('asset' | 'sensor')[] {
  return KINDS[kind].latest === 'asset' ? ['asset'] : ['asset', 'sensor'];
}

function holderOf(stored: Stored, record: DataRecord): Subject['names'] {
  return holderColumnsOf(stored).map((column) => record[column]);
}

function selectionOf(names: Subject['names']): Selection {
  const [assets, sensors] = names.map((name) => [name]);
  return { assets, sensors };
}

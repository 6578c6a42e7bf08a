/** The past: what the history holds of a selection. */
import { z } from 'zod';
import { KINDS, RESULT_KINDS } from '../../../records/kinds.ts';
import { float32Of, samplesOf } from '../../../records/samples.ts';
import type { Selection } from '../../../records/selection.ts';
import { sensorOfEventId } from '../../../records/stream.ts';
import { POINTS } from '../../../views/current/points.ts';
import type { Subject } from '../../../views/current/subjects.ts';
import { binsOf } from '../../../views/history/bins.ts';
import type { History } from '../../../views/history/history.ts';
import { hitColumnsOf } from '../../../views/history/hit-columns.ts';
import { hitsPage } from '../../../views/history/hits.ts';
import { recordsOf, type Series } from '../../../views/history/pages.ts';
import { pastOf } from '../../../views/history/point-history.ts';
import { eventIn, sensorsIn, summaryOf } from '../../../views/history/queries.ts';
import { pageOf } from '../../../web/page.ts';
import { Refusal } from '../../../web/refusal.ts';
import { QueryQueue } from '../../query-queue.ts';
import type { Dashboard } from '../dashboard.ts';
import * as answers from './answer-schemas.ts';
import { namesOf } from './current-routes.ts';
import { cursorOf, hitsPaging, MAX_TIME_US, names, paging, selection } from './query-schemas.ts';
import { recordSchema } from './record-schemas.ts';
import type { Routes } from './routes.ts';

const MAX_BINS = 5000;
const STORED = new Map(POINTS.filter(({ stored }) => stored).map((point) => [point.path, point]));

export function addHistoryRoutes(routes: Routes, dashboard: Dashboard): void {
  routes.past(
    { path: '/summary', summary: 'The totals of a selection.', query: selection, answer: answers.summary },
    summaryOf,
  );
  routes.past(
    {
      path: '/sensors',
      summary: 'The sensors, with their extent in time.',
      query: names,
      answer: answers.sensors,
    },
    async (history, selected) => ({ sensors: await sensorsIn(history, selected) }),
  );
  routes.past(
    {
      path: '/counts',
      summary: 'Events in bins of one width.',
      query: selection.safeExtend({
        bin: z.coerce
          .number()
          .min(1e-6)
          .max(MAX_TIME_US / 1e6)
          .describe('The width of a bin, in seconds.'),
      }),
      answer: answers.counts,
    },
    async (history, selected, { bin }) => ({
      bins: await countsOf(history, selected, Math.round(bin * 1e6)),
    }),
  );
  routes.past(
    {
      path: '/hits',
      summary: 'One row for each event, with its state, diagnosis, location and load.',
      query: hitsPaging,
      answer: answers.pageOf(answers.hit),
    },
    async (history, selected, { limit, cursor }) => {
      const columns = await hitColumnsOf(history, selected);
      const { hits, next } = await hitsPage(history, selected, { columns, limit, after: cursor });
      return { rows: hits, next: next && cursorOf(next) };
    },
  );
  routes.paged(
    {
      path: '/points/history',
      summary: 'The past of a point: its value after each record that bears on it.',
      query: paging.safeExtend({ path: z.enum(STORED.keys().toArray()).describe('The point.') }),
      answer: answers.pastValue,
    },
    (history, _, query) => pointOf(history, query.path, namesOf(query)),
  );
  for (const kind of RESULT_KINDS) {
    const { topic } = KINDS[kind];
    routes.paged(
      {
        path: `/records/${topic}`,
        summary: `The records of the topic ${topic}.`,
        query: paging,
        answer: recordSchema(kind),
      },
      (history, selected) => recordsOf(history, kind, selected),
    );
  }
  routes.past(
    {
      path: '/event',
      summary: 'One event, with its results and its whole waveform.',
      query: z.strictObject({ id: z.string().describe('Its `eventId`.') }),
      answer: answers.event,
    },
    (history, _, { id }) => eventOf(history, id),
  );
  routes.past(
    {
      path: '/report',
      summary: 'The report of a selection, as one HTML file.',
      query: selection,
      answer: z.string(),
      type: 'text/html',
      queue: new QueryQueue(1),
    },
    async (history, selected) => pageOf('report', await dashboard.report(history, selected)),
  );
}

/** Without `from`, bins start on multiples of their width, such as at midnight UTC. */
async function countsOf(history: History, selected: Selection, widthUs: number) {
  const extents = await sensorsIn(history, selected);
  const timesUs = extents.flatMap(({ firstUs, lastUs }) => [firstUs ?? [], lastUs ?? []].flat());
  const { fromUs = Math.floor(Math.min(...timesUs) / widthUs) * widthUs, toUs = Math.max(...timesUs) + 1 } =
    selected;
  if (fromUs >= toUs) return [];
  const count = Math.ceil((toUs - fromUs) / widthUs);
  if (count > MAX_BINS)
    throw new Refusal(
      400,
      `bin: That makes ${count} bins, and ${MAX_BINS} is the most. Widen it, or narrow "from" and "to".`,
    );
  return binsOf(history, { ...selected, fromUs, toUs }, widthUs);
}

function pointOf(
  history: History,
  path: string,
  names: Subject['names'],
): Series<z.output<typeof answers.pastValue>> {
  const { stored, levels = [] } = STORED.get(path) ?? {};
  const level = (['site', 'asset', 'sensor'] as const)[names.length];
  if (!stored || !levels.includes(level))
    throw new Refusal(
      400,
      `path: ${path} is a point of each ${levels.join(' and ')}, and not of the ${level}.`,
    );
  const past = pastOf(history, stored, names);
  return async (times, paging) =>
    (await past(times, paging)).map((row) => ({ ...row, item: { timeUs: row.timeUs, value: row.item } }));
}

async function eventOf(history: History, id: string): Promise<z.output<typeof answers.event>> {
  const found = await eventIn(history, sensorOfEventId(id), id);
  if (!found) throw new Refusal(404, `The history has no event ${JSON.stringify(id)}.`);
  const { whole, ...rest } = found;
  return {
    ...rest,
    waveform: whole && Array.from(samplesOf(whole.signal), (count) => count * whole.signal.voltsPerCount),
    spectrum: whole && Array.from(float32Of(whole.spectrum)),
  };
}

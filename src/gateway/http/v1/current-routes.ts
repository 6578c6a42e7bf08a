/** The present: points and alarms. */
import { z } from 'zod';
import type { Plant } from '../../../views/current/plant.ts';
import { readingsOf } from '../../../views/current/readings.ts';
import { type Subject, subjectNamed } from '../../../views/current/subjects.ts';
import { Refusal } from '../../../web/refusal.ts';
import { names } from './query-schemas.ts';
import { recordSchema } from './record-schemas.ts';
import { type Routes, type Site, unknown } from './routes.ts';

const pointValue = z.union([z.number(), z.boolean(), z.string()]).nullable();

const point = z.object({
  path: z.string(),
  value: pointValue.describe('Null before there is one.'),
  trust: z
    .enum(['good', 'uncertain', 'bad'])
    .describe('Whether the sensors and the pipeline behind it work.'),
  unit: z.string().nullable(),
  description: z.string(),
  hasHistory: z.boolean().describe('Whether /points/history has its past.'),
});

export function addCurrentRoutes(routes: Routes, { plant }: Site): void {
  routes.current(
    {
      path: '/points',
      summary: 'The current points of the site, an asset or a sensor.',
      query: names,
      answer: z.object({ points: z.array(point) }),
    },
    (query) => ({
      points: readingsOf(subjectOf(plant, query), Date.now()).map(({ path, value, trust, point }) => {
        return {
          path,
          value,
          trust,
          unit: point.unit ?? null,
          description: point.doc,
          hasHistory: point.stored !== undefined,
        };
      }),
    }),
  );
  routes.current(
    {
      path: '/alarms',
      summary: 'The alarms that are not back to normal.',
      query: names.omit({ sensor: true }),
      answer: z.object({ alarms: z.array(recordSchema('alarm')) }),
    },
    (query) => ({ alarms: subjectOf(plant, query).alarms.filter(({ state }) => state !== 'normal') }),
  );
}

function subjectOf(plant: Plant, query: z.output<typeof names>): Subject {
  const subject = subjectNamed(plant, namesOf(query));
  if (!subject) throw unknown(query);
  return subject;
}

export function namesOf({ asset, sensor }: z.output<typeof names>): Subject['names'] {
  if (asset === undefined && sensor !== undefined)
    throw new Refusal(400, "asset: A sensor's points need its asset.");
  return [asset, sensor].filter((name) => name !== undefined);
}

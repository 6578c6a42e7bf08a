/** The dashboard's page, and what it reads. */
import { z } from 'zod';
import { pageOf } from '../../web/page.ts';
import { Refusal } from '../../web/refusal.ts';
import type { Access } from './access.ts';
import type { App } from './app.ts';
import type { Dashboard } from './dashboard.ts';

const sensorName = z.object({ asset: z.string(), sensor: z.string() });
/** Within what microseconds can count exactly. */
const seconds = z.coerce.number().min(-9e9).max(9e9).optional();
const sensorQuery = sensorName.extend({
  from: seconds,
  to: seconds,
  last: z.coerce.number().positive().optional(),
});
const eventQuery = sensorName.extend({ eventId: z.string() });
const modelQuery = z.object({ id: z.string() });

export function addPageRoutes(app: App, dashboard: Dashboard, access: Access): void {
  const page = pageOf('dashboard');
  app.get('/', (_, reply) => reply.type('text/html; charset=utf-8').send(page));

  /** A route for those who have logged in. An answer of undefined is a 404. */
  const read = <Query>(path: string, querystring: z.ZodType<Query>, answer: (query: Query) => unknown) =>
    app.get(path, { onRequest: access.requireLogin, schema: { querystring } }, async ({ query }) => {
      const found = await answer(query as Query);
      if (found === undefined) throw new Refusal(404, 'There is no such sensor or model.');
      return found;
    });

  app.get('/api/overview', ({ raw }) => {
    const { name, role } = access.userOf(raw);
    return dashboard.overview({ user: access.needsLogin ? name : null, mayOperate: role === 'operator' });
  });
  read('/api/sensor', sensorQuery, (query) => dashboard.sensor(query, query));
  read('/api/trends', z.object(), () => dashboard.trends());
  read('/api/event', eventQuery, (query) => dashboard.event(query, query.eventId));
  read('/api/pipeline', z.object(), () => dashboard.pipeline());
  read('/api/model', modelQuery, ({ id }) => dashboard.models.view(id));
}

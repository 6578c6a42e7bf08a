/** What the dashboard's page asks of the server. */
import type { IncomingMessage } from 'node:http';
import { z } from 'zod';
import { Refusal } from '../../web/refusal.ts';
import type { CommandSender } from '../command-sender.ts';
import type { Access } from './access.ts';
import type { Dashboard } from './dashboard.ts';
import { bodyOf, checked, jsonReply, type Reply } from './reply.ts';

export type Routes = Record<string, (request: IncomingMessage, query: object) => Reply | Promise<Reply>>;

const sensorName = z.object({ asset: z.string(), sensor: z.string() });
const sensorQuery = sensorName.extend({ span: z.enum(['all', 'latest']) });
const eventQuery = sensorName.extend({ eventId: z.string() });
const modelQuery = z.object({ id: z.string() });
const login = z.object({ name: z.string(), password: z.string() });

const onAlarm = z.object({ asset: z.string(), rule: z.string(), comment: z.string().optional() });
const command = z.discriminatedUnion('action', [
  onAlarm.extend({ action: z.enum(['acknowledge', 'unshelve']) }),
  onAlarm.extend({ action: z.literal('shelve'), seconds: z.number() }),
]);

export function apiRoutes(dashboard: Dashboard, sender: CommandSender, access: Access): Routes {
  const read =
    <Query>(schema: z.ZodType<Query>, answer: (query: Query) => unknown): Routes[string] =>
    async (request, query) => {
      access.userOf(request);
      const found = await answer(checked(schema, query));
      if (found === undefined) throw new Refusal(404, 'There is no such sensor or model.');
      return jsonReply(found);
    };
  return {
    'GET /api/overview': (request) => {
      const { name, role } = access.userOf(request);
      return jsonReply(
        dashboard.overview({ user: access.needsLogin ? name : null, mayOperate: role === 'operator' }),
      );
    },
    'GET /api/sensor': read(sensorQuery, (query) => dashboard.sensor(query, query.span)),
    'GET /api/event': read(eventQuery, (query) => dashboard.event(query, query.eventId)),
    'GET /api/pipeline': read(z.object(), () => dashboard.pipeline()),
    'GET /api/model': read(modelQuery, ({ id }) => dashboard.models.view(id)),
    'POST /api/commands': async (request) => {
      const { name, role } = access.userOf(request);
      if (role !== 'operator') throw new Refusal(403, `${name} may only view. Log in as an operator.`);
      await sender.submit({ ...(await bodyOf(request, command)), by: name, via: 'web' });
      return { status: 204 };
    },
    'POST /api/login': async (request) => {
      const { name, password } = await bodyOf(request, login);
      return { status: 204, headers: { 'set-cookie': access.logIn(request, name, password) } };
    },
    'POST /api/logout': (request) => {
      access.logOut(request);
      return { status: 204 };
    },
  };
}

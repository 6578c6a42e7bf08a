/** All that changes anything: logging in and out, and commands on alarms. */
import { z } from 'zod';
import { Refusal } from '../../web/refusal.ts';
import type { CommandSender } from '../command-sender.ts';
import type { Access } from './access.ts';
import type { App } from './app.ts';

const login = z.object({ name: z.string(), password: z.string() });

const onAlarm = z.object({ asset: z.string(), rule: z.string(), comment: z.string().optional() });
const command = z.discriminatedUnion('action', [
  onAlarm.extend({ action: z.enum(['acknowledge', 'unshelve']) }),
  onAlarm.extend({ action: z.literal('shelve'), seconds: z.number() }),
]);

export function addCommandRoutes(app: App, sender: CommandSender, access: Access): void {
  app.post(
    '/api/commands',
    { onRequest: access.requireLogin, schema: { body: command } },
    async ({ raw, body }, reply) => {
      const { name, role } = access.userOf(raw);
      if (role !== 'operator') throw new Refusal(403, `${name} may only view. Log in as an operator.`);
      await sender.submit({ ...body, by: name, via: 'web' });
      return reply.status(204).send();
    },
  );
  app.post('/api/login', { schema: { body: login } }, ({ raw, body }, reply) =>
    reply
      .header('set-cookie', access.logIn(raw, body.name, body.password))
      .status(204)
      .send(),
  );
  app.post('/api/logout', ({ raw }, reply) => {
    access.logOut(raw);
    return reply.status(204).send();
  });
}

/** Version 1 of the read-only API: its login, its way to fail and its description. */
import swagger from '@fastify/swagger';
import { jsonSchemaTransform } from 'fastify-type-provider-zod';
import { messageOf } from '../../../errors.ts';
import { Refusal } from '../../../web/refusal.ts';
import type { Access } from '../access.ts';
import { type App, statusOf } from '../app.ts';
import type { Dashboard } from '../dashboard.ts';
import { addCurrentRoutes } from './current-routes.ts';
import { addHistoryRoutes } from './history-routes.ts';
import { Routes, type Site } from './routes.ts';

const PREFIX = '/api/v1';

export function addApi(root: App, site: Site, dashboard: Dashboard, access: Access): void {
  const api = async (app: App): Promise<void> => {
    await app.register(swagger, {
      transform: jsonSchemaTransform,
      openapi: {
        openapi: '3.1.0',
        info: {
          title: 'Crackle',
          version: '1',
          description:
            'The present and the history of a site. Times that end in Us are microseconds of event time.',
        },
        servers: [{ url: PREFIX }],
        components: { securitySchemes: { basic: { type: 'http', scheme: 'basic' } } },
        security: access.needsLogin ? [{ basic: [] }] : [],
      },
    });
    app.addHook('onRequest', access.requireLoginOrBasic);
    app.setErrorHandler((error, _, reply) => {
      const status = statusOf(error);
      // Only here: on the page's own routes, this would make the browser show its login box.
      if (status === 401) reply.header('www-authenticate', 'Basic realm="Crackle", charset="UTF-8"');
      if (status === 503) reply.header('retry-after', 1);
      return reply
        .status(status)
        .type('application/json')
        .send({ error: messageOf(error) });
    });
    app.setNotFoundHandler(({ method }, reply) => {
      if (method === 'GET' || method === 'HEAD')
        throw new Refusal(404, `There is no such path. ${PREFIX}/openapi.json lists them all.`);
      reply.header('allow', 'GET, HEAD');
      throw new Refusal(405, 'The API only reads.');
    });
    app.get('/openapi.json', { schema: { hide: true } }, () => app.swagger());
    const routes = new Routes(app, site);
    addCurrentRoutes(routes, site);
    addHistoryRoutes(routes, dashboard);
  };
  root.register(api, { prefix: PREFIX });
}

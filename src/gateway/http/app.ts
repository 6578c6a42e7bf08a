/** The Fastify application on which all routes stand, with its limits and headers. */
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import Fastify from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import type { z } from 'zod';
import { CrackleError, messageOf } from '../../errors.ts';
import { Refusal } from '../../web/refusal.ts';
import { describeIssue } from '../../yaml-file.ts';
import { TooManyQueries } from '../query-queue.ts';

const MAX_BODY_BYTES = 16 * 1024;

const HEADERS = {
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
  'cross-origin-resource-policy': 'same-origin',
  // In another site's frame, a click could be steered onto Acknowledge.
  'content-security-policy': "frame-ancestors 'none'",
};

/** As PEM. */
export interface Tls {
  readonly cert: string;
  readonly key: string;
}

export type App = ReturnType<typeof createApp>;

/** Its routes declare their queries, bodies and answers with zod. It fails in plain text. */
export function createApp(tls?: Tls) {
  const app = Fastify({
    bodyLimit: MAX_BODY_BYTES,
    forceCloseConnections: true,
    serverFactory: (listener) => (tls ? createSecureServer(tls, listener) : createServer(listener)),
  }).withTypeProvider<ZodTypeProvider>();
  app.setValidatorCompiler<z.ZodType>(({ schema }) => (input) => {
    const { data, error } = schema.safeParse(input);
    return error ? { error: new Refusal(400, describeIssue(error)) } : { value: data };
  });
  // Checking each row of a long answer would hold up the alarms. The compiler and the tests check answers instead.
  app.setSerializerCompiler(() => (answer) => JSON.stringify(answer));
  app.addHook('onRequest', async (_, reply) => {
    reply.headers(HEADERS);
  });
  app.setErrorHandler((error, _, reply) =>
    reply.status(statusOf(error)).type('text/plain; charset=utf-8').send(messageOf(error)),
  );
  app.setNotFoundHandler(() => {
    throw new Refusal(404, 'There is no such page. The dashboard is at /.');
  });
  return app;
}

export function statusOf(error: unknown): number {
  if (error instanceof Refusal) return error.status;
  if (error instanceof TooManyQueries) return 429;
  if (error instanceof CrackleError) return error.code === 'usage' ? 400 : 503;
  // Fastify's own, such as for a body that is too large.
  return (error as { statusCode?: number }).statusCode ?? 500;
}

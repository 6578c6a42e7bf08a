/** Serves the dashboard and its API. */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Address } from '../../address.ts';
import { CrackleError, messageOf } from '../../errors.ts';
import type { Reporter } from '../../reporter.ts';
import { pageOf } from '../../web/page.ts';
import { Refusal } from '../../web/refusal.ts';
import type { CommandSender } from '../command-sender.ts';
import { cannotListen, type Service, urlOf } from '../service.ts';
import { isLoopback, type Users } from '../users.ts';
import { Access } from './access.ts';
import { apiRoutes, type Routes } from './api.ts';
import type { Dashboard } from './dashboard.ts';
import type { Reply } from './reply.ts';

const HEADERS = {
  'content-type': 'text/plain; charset=utf-8',
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
  'cross-origin-resource-policy': 'same-origin',
  // In another site's frame, a click could be steered onto Acknowledge.
  'content-security-policy': "frame-ancestors 'none'",
};

interface HttpOptions extends Address {
  dashboard: Dashboard;
  sender: CommandSender;
  users: Users;
  reporter: Reporter;
  /** As PEM. */
  tls?: { cert: string; key: string };
}

export async function serveHttp(options: HttpOptions): Promise<Service> {
  const { dashboard, sender, users, host, port, reporter, tls } = options;
  if (!isLoopback(host) && users.isEmpty) {
    throw new CrackleError(
      'usage',
      `On ${host} other machines can reach the dashboard, so it needs a login. Use 127.0.0.1, or give "crackle gateway" a configuration with users.`,
    );
  }
  if (!isLoopback(host) && !tls)
    reporter.warn('Passwords cross the network in the clear. Set dashboard.tls.');
  const access = new Access(users, host);
  const page: Reply = { headers: { 'content-type': 'text/html; charset=utf-8' }, body: pageOf('dashboard') };
  const routes: Routes = {
    'GET /': () => page,
    ...apiRoutes(dashboard, sender, access),
  };

  const answer = async (request: IncomingMessage): Promise<Reply> => {
    access.checkSite(request);
    const [path, query] = (request.url ?? '').split('?');
    const route = routes[`${request.method === 'HEAD' ? 'GET' : request.method} ${path}`];
    if (!route) throw new Refusal(404, 'There is no such page. The dashboard is at /.');
    return route(request, Object.fromEntries(new URLSearchParams(query)));
  };
  const listener: RequestListener = async (request, response) => {
    const { status = 200, headers, body } = await answer(request).catch(failureReply);
    response.writeHead(status, { ...HEADERS, ...headers }).end(body);
  };
  try {
    const server = tls ? createSecureServer(tls, listener) : createServer(listener);
    await once(server.listen(port, host), 'listening');
    return {
      url: urlOf(tls ? 'https' : 'http', { host, port: (server.address() as AddressInfo).port }),
      close: () => server.close().closeAllConnections(),
    };
  } catch (cause) {
    throw cannotListen('the dashboard', options, cause);
  }
}

function failureReply(error: unknown): Reply {
  const body = messageOf(error);
  if (error instanceof Refusal) return { status: error.status, body };
  if (error instanceof CrackleError) return { status: error.code === 'usage' ? 400 : 503, body };
  return { status: 500, body };
}

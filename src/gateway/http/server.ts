/** Serves the dashboard and its API. */
import type { AddressInfo } from 'node:net';
import type { Address } from '../../address.ts';
import { CrackleError } from '../../errors.ts';
import type { Reporter } from '../../reporter.ts';
import type { CommandSender } from '../command-sender.ts';
import { cannotListen, type Service, urlOf } from '../service.ts';
import { isLoopback, type Users } from '../users.ts';
import { Access } from './access.ts';
import { createApp, type Tls } from './app.ts';
import { addCommandRoutes } from './command-routes.ts';
import type { Dashboard } from './dashboard.ts';
import { addPageRoutes } from './page-routes.ts';
import { addApi } from './v1/api.ts';
import type { Site } from './v1/routes.ts';

interface HttpOptions extends Address {
  dashboard: Dashboard;
  sender: CommandSender;
  users: Users;
  reporter: Reporter;
  tls?: Tls;
  /** What /api/v1 answers from. */
  site: Site;
}

export async function serveHttp(options: HttpOptions): Promise<Service> {
  const { dashboard, site, sender, users, host, port, reporter, tls } = options;
  if (!isLoopback(host) && users.isEmpty) {
    throw new CrackleError(
      'usage',
      `On ${host} other machines can reach the dashboard, so it needs a login. Use 127.0.0.1, or give "crackle gateway" a configuration with users.`,
    );
  }
  if (!isLoopback(host) && !tls)
    reporter.warn('Passwords cross the network in the clear. Set dashboard.tls.');
  const access = new Access(users, host);
  try {
    const app = createApp(tls);
    app.addHook('onRequest', async ({ raw }) => access.checkSite(raw));
    addPageRoutes(app, dashboard, access);
    addCommandRoutes(app, sender, access);
    addApi(app, site, dashboard, access);
    await app.listen({ host, port });
    return {
      url: urlOf(tls ? 'https' : 'http', { host, port: (app.server.address() as AddressInfo).port }),
      close: () => app.close(),
    };
  } catch (cause) {
    throw cannotListen('the dashboard', options, cause);
  }
}

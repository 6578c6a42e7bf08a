/** A plant that a test feeds by hand, behind the real server. */
import { onTestFinished } from 'vitest';
import { CommandSender } from '../../src/gateway/command-sender.ts';
import { Dashboard } from '../../src/gateway/http/dashboard.ts';
import { serveHttp } from '../../src/gateway/http/server.ts';
import { Users } from '../../src/gateway/users.ts';
import { nextAlarm } from '../../src/models/alarm-lifecycle.ts';
import { silent } from '../../src/reporter.ts';
import { loadTopology } from '../../src/runtime/topology-file.ts';
import { Plant } from '../../src/views/current/plant.ts';
import { feed, historyOf } from './history.ts';

export const USERS = new Users([
  { name: 'night-shift', role: 'operator', password: 'first secret' },
  { name: 'wall', role: 'viewer', password: 'second secret' },
]);

export async function servePlant(options = {}) {
  const plant = new Plant();
  const history = await historyOf([]);
  const source = { ready: async () => ({ history, isWhole: true }) };
  const dashboard = new Dashboard(plant, source, {
    title: 'test',
    topology: await loadTopology(),
    positions: () => [],
    liveModels: () => new Map(),
    modelFolder: () => undefined,
  });
  const step = (input) => {
    const alarm = nextAlarm(plant.viewOf(input.asset)?.alarms.get(input.rule), input);
    if (alarm) plant.add('alarms', alarm);
  };
  const commands = [];
  const sender = new CommandSender(plant, async (command) => {
    commands.push(command);
    step(command);
  });
  const serve = async (port) => {
    const server = await serveHttp({
      dashboard,
      site: { plant, history: source },
      sender,
      users: new Users(),
      host: '127.0.0.1',
      port,
      reporter: silent,
      ...options,
    });
    onTestFinished(server.close);
    return server;
  };
  const raise = (fields = {}, message = 'It is loud.') => {
    const reason = { message, value: 9, baseline: 1, limit: 5, unit: 'dB', modelId: null, eventIds: [] };
    step({
      asset: 'coupon',
      sensor: '1',
      timeUs: 0,
      rule: 'burst',
      priority: 'high',
      active: true,
      reason,
      ...fields,
    });
  };
  const add = async (...records) => {
    for (const view of [plant, history]) await feed(view, records);
    await history.commit();
  };
  return { ...(await serve(0)), serve, add, plant, history, source, dashboard, commands, raise };
}

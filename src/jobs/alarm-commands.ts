/** What a person asks of the alarms and rules of a namespace. Workers obey as they reach it. */
import { CrackleError } from '../errors.ts';
import { type CommandRequest, commandOf } from '../records/commands.ts';
import type { Command, Condition } from '../records/generated.ts';
import type { Reporter } from '../reporter.ts';
import type { Connection } from '../runtime/kafka/client.ts';
import { withCluster } from '../runtime/kafka/cluster.ts';
import { commitCommands } from '../runtime/kafka/commit-commands.ts';
import { ensureTopics } from '../runtime/kafka/topics.ts';
import type { Topology } from '../runtime/topology-file.ts';
import type { AlarmBoard } from '../views/current/alarm-board.ts';
import { boardOnKafka } from './read-alarms.ts';

/** Resolves once Kafka holds the commands. */
export function sendCommands(
  connection: Connection & { readonly reporter: Reporter },
  requests: readonly CommandRequest[],
): Promise<void> {
  const commands = requests.map((request) => commandOf(request, Date.now() * 1000));
  return withCluster(connection, async (cluster) => {
    const board = await boardOnKafka(cluster, (found) =>
      commands.every((command) => knowsAsset(found, command) && hasTarget(found, command)),
    );
    const astray = commands.find((command) => !hasTarget(board, command));
    if (astray) throw noTarget(astray);
    for (const asset of new Set(commands.filter((one) => !knowsAsset(board, one)).map((one) => one.asset)))
      connection.reporter.warn(`no rule has heard of the asset "${asset}" yet. Check its name.`);
    await commitCommands(cluster, await ensureTopics(cluster, []), commands);
  });
}

/** Takes back what a rule said before it left the topology, which clears its alarms. Gives its number of sensors. */
export async function retireRule(
  rule: string,
  options: Connection & { readonly topology: Topology; readonly by: string },
): Promise<number> {
  const { topology, by } = options;
  if (topology.nodes.some(({ name }) => name === rule)) {
    throw new CrackleError(
      'usage',
      `The topology ${topology.name} still has "${rule}". Give the --topology that the workers run without it.`,
    );
  }
  return withCluster(options, async (cluster) => {
    const timeUs = Date.now() * 1000;
    const last = (await boardOnKafka(cluster)).conditions.filter((condition) => condition.rule === rule);
    if (last.length === 0)
      throw new CrackleError('usage', `There is no rule "${rule}" to retire. See \`crackle alarms rules\`.`);
    // A worker that still runs the rule must not stay tripped in silence, so it is made to start afresh.
    const resets = [...new Set(last.map(({ asset }) => asset))].map((asset) =>
      commandOf({ action: 'reset', asset, rule, by, via: 'cli' }, timeUs),
    );
    const retired = last.map((one): Condition => ({ ...one, timeUs, active: false, status: 'retired' }));
    // The conditions come first, so that what a rule answers to a command lands after them.
    await commitCommands(cluster, await ensureTopics(cluster, []), [...retired, ...resets]);
    return retired.length;
  });
}

function knowsAsset({ conditions, alarms, inhibits }: AlarmBoard, { asset }: Command): boolean {
  return [conditions, alarms, inhibits].some((list) => list.some((one) => one.asset === asset));
}

/** Workers ignore a command that fits nothing, so a mistyped name has to be caught here. */
function hasTarget({ alarms, conditions }: AlarmBoard, { action, asset, rule, sensor }: Command): boolean {
  // Baselines and inhibits may be given before an asset's first record.
  if (action === 'load' || action === 'inhibit' || action === 'release') return true;
  const known = (action === 'reset' ? conditions : alarms).filter((one) => one.asset === asset);
  return known.some((one) => (rule ?? one.rule) === one.rule && (sensor ?? one.sensor) === one.sensor);
}

function noTarget({ action, asset, rule, sensor }: Command): CrackleError {
  const what = action === 'reset' ? 'rule' : 'alarm';
  const where = sensor === null ? '' : ` on sensor ${sensor}`;
  const advice = `See \`crackle alarms ${action === 'reset' ? 'rules' : 'list --all'}\`.`;
  return new CrackleError(
    'usage',
    `The asset "${asset}" has no ${what}${rule ? ` "${rule}"` : ''}${where}. ${advice}`,
  );
}

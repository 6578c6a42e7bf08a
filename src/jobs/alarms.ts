/** How alarms and rules stand, and the commands that change that. */
import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { CrackleError } from '../errors.ts';
import { COMMAND_TOPICS, type CommandRequest, commandOf, nextInhibit } from '../records/commands.ts';
import type { Alarm, AnyRecord, Command, Condition } from '../records/generated.ts';
import { type Reporter, silent } from '../reporter.ts';
import type { Connection } from '../runtime/kafka/client.ts';
import { type Cluster, withCluster } from '../runtime/kafka/cluster.ts';
import { Publisher } from '../runtime/kafka/publisher.ts';
import { readRecords } from '../runtime/kafka/read-records.ts';
import { committedRanges } from '../runtime/kafka/read-topic.ts';
import { ensureTopics } from '../runtime/kafka/topics.ts';

const TOPICS = ['conditions', 'alarms'];
const PRIORITIES = ['high', 'medium', 'low'];

export interface AlarmBoard {
  /** The latest state of each alarm, the most urgent first. */
  readonly alarms: Alarm[];
  /** The latest of each rule on each sensor. */
  readonly conditions: Condition[];
  /** Those that have not expired. */
  readonly inhibits: Command[];
}

export function readAlarmBoard(connection: Connection): Promise<AlarmBoard> {
  return withCluster(connection, (cluster) => boardOf(recordsOnKafka(cluster)));
}

/** How things stood at the end of an embedded run. */
export function readRunBoard(folder: string): Promise<AlarmBoard> {
  return boardOf(recordsInFolder(folder));
}

/** Resolves once Kafka holds the commands. Workers obey them as they reach them. */
export function sendCommands(
  connection: Connection & { readonly reporter?: Reporter },
  requests: readonly CommandRequest[],
): Promise<Command[]> {
  const commands = requests.map((request) => commandOf(request, Date.now() * 1000));
  return withCluster(connection, async (cluster) => {
    const board = await boardOf(recordsOnKafka(cluster));
    for (const command of commands) checkTarget(command, board);
    const known = new Set(
      [...board.conditions, ...board.alarms, ...board.inhibits].map(({ asset }) => asset),
    );
    for (const asset of new Set(commands.map(({ asset }) => asset))) {
      if (!known.has(asset))
        connection.reporter?.warn(`no rule has heard of the asset "${asset}" yet. Check its name.`);
    }
    const publisher = await Publisher.open(cluster, await ensureTopics(cluster, []));
    try {
      for (const command of commands) {
        for (const topic of COMMAND_TOPICS[command.action]) await publisher.send(topic, command);
      }
      await publisher.flush();
    } finally {
      await publisher.close();
    }
    return commands;
  });
}

/** Workers ignore a command that fits nothing, so a mistyped name has to be caught here. */
function checkTarget({ action, asset, rule, sensor }: Command, { alarms, conditions }: AlarmBoard): void {
  // Baselines and inhibits may be given before an asset's first record.
  if (action === 'load' || action === 'inhibit' || action === 'release') return;
  const known = (action === 'reset' ? conditions : alarms).filter((one) => one.asset === asset);
  if (known.some((one) => (rule ?? one.rule) === one.rule && (sensor ?? one.sensor) === one.sensor)) return;
  const what = action === 'reset' ? 'rule' : 'alarm';
  const where = sensor === null ? '' : ` on sensor ${sensor}`;
  const advice = `See \`crackle alarms ${action === 'reset' ? 'rules' : 'list --all'}\`.`;
  throw new CrackleError(
    'usage',
    `The asset "${asset}" has no ${what}${rule ? ` "${rule}"` : ''}${where}. ${advice}`,
  );
}

async function boardOf(records: AsyncIterable<AnyRecord>): Promise<AlarmBoard> {
  const alarms = new Map<string, Alarm>();
  const conditions = new Map<string, Condition>();
  const inhibits = new Map<string, Command | undefined>();
  for await (const record of records) {
    if (record.kind === 'alarm') alarms.set(JSON.stringify([record.asset, record.rule]), record);
    if (record.kind === 'condition')
      conditions.set(JSON.stringify([record.asset, record.sensor, record.rule]), record);
    if (record.kind === 'command')
      inhibits.set(record.asset, nextInhibit(inhibits.get(record.asset), record));
  }
  const urgency = ({ priority }: Alarm): number => PRIORITIES.indexOf(priority);
  return {
    alarms: [...alarms.values()].sort((a, b) => urgency(a) - urgency(b) || b.raisedUs - a.raisedUs),
    conditions: [...conditions]
      .sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }))
      .map(([, one]) => one),
    inhibits: [...inhibits.values()].filter((one): one is Command => (one?.untilUs ?? 0) > Date.now() * 1000),
  };
}

async function* recordsOnKafka(cluster: Cluster): AsyncGenerator<AnyRecord> {
  const ranges = await Promise.all(TOPICS.map((topic) => committedRanges(cluster, topic)));
  for await (const batch of readRecords(cluster, ranges.flat(), silent)) yield* batch;
}

async function* recordsInFolder(folder: string): AsyncGenerator<AnyRecord> {
  for (const path of TOPICS.map((topic) => join(folder, `${topic}.jsonl`))) {
    if (!existsSync(path))
      throw new CrackleError('input', `There is no ${path}. Give the folder of a run with rules.`);
    for await (const line of createInterface(createReadStream(path))) yield JSON.parse(line);
  }
}

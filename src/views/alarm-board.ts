/** How alarms and rules stand. */
import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { CrackleError } from '../errors.ts';
import { nextInhibit } from '../records/commands.ts';
import type { Alarm, AnyRecord, Command, Condition } from '../records/generated.ts';
import { silent } from '../reporter.ts';
import type { Connection } from '../runtime/kafka/client.ts';
import { type Cluster, withCluster } from '../runtime/kafka/cluster.ts';
import { readRecords } from '../runtime/kafka/read-records.ts';
import { committedRanges } from '../runtime/kafka/read-topic.ts';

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
  return withCluster(connection, boardOnKafka);
}

export function boardOnKafka(cluster: Cluster): Promise<AlarmBoard> {
  return boardOf(recordsOnKafka(cluster));
}

/** How things stood at the end of an embedded run. */
export function readRunBoard(folder: string): Promise<AlarmBoard> {
  return boardOf(recordsInFolder(folder));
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
      .map(([, one]) => one)
      .filter(({ status }) => status !== 'retired'),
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

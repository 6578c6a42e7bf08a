/** How a gateway's API differs from the topics, and one report from another. Each list is empty when they agree. */

import type { Alarm } from '../../../src/records/generated.ts';
import { KINDS, RESULT_KINDS } from '../../../src/records/kinds.ts';
import { isHealthRule } from '../../../src/views/current/health-rules.ts';
import type { Report, RunReport } from '../../../src/web/views.ts';
import { differences } from '../../../test/support/same-records.ts';
import type { Result, TopicReader } from './topic-reader.ts';

export const RESULT_TOPICS = RESULT_KINDS.map((kind) => KINDS[kind].topic);

export async function get(url: string, path: string, query = {}): Promise<Response> {
  const response = await fetch(`${url}/api/v1/${path}?${new URLSearchParams(query)}`);
  if (!response.ok) throw new Error(`${path} gave ${response.status}: ${await response.text()}`);
  return response;
}

/** Record by record, so that one that is lost cannot make up for one that is doubled. */
export async function recordFaults(url: string, topic: string, reader: TopicReader): Promise<string[]> {
  const surplus = new Map<string, number>();
  const add = (record: Result, count: number): void => {
    const name = identityOf(record);
    surplus.set(name, (surplus.get(name) ?? 0) + count);
  };
  let cursor: string | null = null;
  do {
    const page = await (await get(url, `records/${topic}`, cursor ? { cursor } : {})).json();
    for (const record of page.rows) add(record, 1);
    cursor = page.next;
  } while (cursor);
  for (const record of reader.records(topic)) add(record, -1);
  const needed = new Set(neededOf(reader.records(topic)).map(identityOf));
  return [...surplus]
    .filter(([name, count]) => count > 0 || (count < 0 && needed.has(name)))
    .map(([name, count]) => `${count > 0 ? 'doubled' : 'lost'} in ${topic}: ${name}`);
}

function identityOf(record: Result): string {
  return JSON.stringify(record, ['asset', 'sensor', 'timeUs', 'eventId', 'rule', 'change']);
}

function sensorOf(record: Result): string {
  return JSON.stringify(record, ['asset', 'sensor']);
}

/** Of transitions, a history promises only the last in each second of a sensor. */
function neededOf(records: Result[]): Result[] {
  if (records[0]?.kind !== 'transition') return records;
  return [
    ...new Map(records.map((one) => [`${sensorOf(one)} ${Math.floor(one.timeUs / 1e6)}`, one])).values(),
  ];
}

/** Each sensor's counts in `summary`. */
export async function summaryFaults(url: string, reader: TopicReader): Promise<string[]> {
  const faults: string[] = [];
  for (const name of new Set(reader.records('events').map(sensorOf))) {
    const own = (topic: string): Result[] => reader.records(topic).filter((one) => sensorOf(one) === name);
    const { events, states, alarmsRaised } = await (await get(url, 'summary', JSON.parse(name))).json();
    const found = [events, states.reduce((sum, state) => sum + state.events, 0), alarmsRaised];
    const wanted = [own('events').length, own('states').length, own('alarms').filter(isRaise).length];
    if (String(found) !== String(wanted))
      faults.push(`${name} has ${found} events, states and raised alarms, not ${wanted}`);
  }
  return faults;
}

/** The data of a report's page. */
export function reportIn(html: string): Report {
  return JSON.parse(html.match(/<script [^>]*id="data">(.*?)<\/script>/s)?.[1] ?? '');
}

/**
 * Three things are left out. The title names the folder or the namespace. Notices are counted by the process that
 * ran, and no topic has them. Health alarms are raised by a gateway, and an embedded run has none.
 */
export function reportFaults(live: Report, embedded: Report, reader: TopicReader): string[] {
  const run = live.run as RunReport;
  const ofDamage = <One extends { rule: string }>(alarms: readonly One[]): One[] =>
    alarms.filter(({ rule }) => !isHealthRule(rule));
  const comparable: RunReport = {
    ...run,
    notices: (embedded.run as RunReport).notices,
    alarms: ofDamage(run.alarms),
    alarmsRaised: run.alarmsRaised - reader.records('alarms').filter(isOfHealth).filter(isRaise).length,
    sensors: run.sensors.map((sensor) => ({ ...sensor, alarms: ofDamage(sensor.alarms) })),
  };
  return differences([{ ...live, title: embedded.title, run: comparable }], [embedded]);
}

export function isOfHealth(record: Result): record is Alarm {
  return record.kind === 'alarm' && isHealthRule(record.rule);
}

function isRaise(record: Result): boolean {
  return record.kind === 'alarm' && record.change === 'raised';
}

import { isDate } from '../records/event-time.ts';
import type { Condition } from '../records/generated.ts';
import type { AlarmBoard } from '../views/current/alarm-board.ts';
import { table } from './table.ts';

/** To the second, or to the millisecond of a recording without a date. */
export function shortTimeText(timeUs: number): string {
  if (!isDate(timeUs)) return `${(timeUs / 1e6).toFixed(3)} s`;
  return new Date(timeUs / 1000).toISOString().replace(/\.\d+/, '');
}

export function alarmsText({ alarms, inhibits, conditions }: AlarmBoard): string {
  const rows = alarms.map((alarm) => [
    alarm.asset || '(site)',
    alarm.rule,
    alarm.priority,
    alarm.shelvedUntilUs === null ? alarm.state : `shelved until ${shortTimeText(alarm.shelvedUntilUs)}`,
    alarm.shelvedBy ?? alarm.acknowledgedBy ?? '-',
    shortTimeText(alarm.raisedUs),
    alarm.sensor,
    alarm.reason.message,
  ]);
  const unarmed = conditions.filter(({ status }) => status !== 'armed').length;
  return [
    rows.length > 0
      ? table(['asset', 'alarm', 'priority', 'state', 'by', 'raised', 'sensor', 'why'], rows)
      : 'No alarm.',
    ...inhibits.map(
      ({ asset, untilUs, by, comment }) =>
        `${asset} is inhibited until ${shortTimeText(untilUs ?? 0)} by ${by}${comment ? `: ${comment}` : '.'}`,
    ),
    ...(conditions.length === 0 ? ['No rule has judged any sensor yet.'] : []),
    ...(unarmed > 0
      ? [`${unarmed} of ${conditions.length} rules on sensors are not armed: see \`crackle alarms rules\`.`]
      : []),
  ].join('\n\n');
}

export function rulesText(conditions: readonly Condition[]): string {
  const figure = (value: number | null): number | string =>
    value === null ? '-' : Number(value.toPrecision(3));
  const rows = conditions.map(({ asset, sensor, rule, status, learned, needed, active, reason }) => [
    asset,
    sensor,
    rule,
    status === 'learning' && needed > 0 ? `learning (${learned} of ${needed})` : status.replaceAll('_', ' '),
    active ? 'yes' : 'no',
    figure(reason.baseline),
    figure(reason.limit),
    reason.unit,
    reason.modelId ?? '-',
  ]);
  return table(['asset', 'sensor', 'rule', 'status', 'tripped', 'baseline', 'limit', 'unit', 'model'], rows);
}

/** What a change of an alarm says as an OPC UA event, whether it is heard live or read from the history. */
import { createHash } from 'node:crypto';
import { MAX_SILENCE_SECONDS } from '../../records/commands.ts';
import type { Alarm } from '../../records/generated.ts';
import { isHealthRule } from '../../views/current/health-rules.ts';
import { SITE } from '../../views/current/plant.ts';
import { escaped } from '../../views/current/readings.ts';
import { dateOf } from './date-time.ts';
import { idOf } from './nodes.ts';

const SEVERITIES = { low: 300, medium: 600, high: 900 } as const;

export type AlarmEvent = ReturnType<typeof alarmEventOf>;

export function alarmEventOf(alarm: Alarm) {
  const { asset, rule, occurrence, change, state, timeUs } = alarm;
  const sourceNames = asset === SITE ? [] : [asset];
  return {
    // It follows from the record, so a client can match the history with what it has heard.
    eventId: createHash('sha256')
      .update(JSON.stringify([asset, rule, occurrence, change, timeUs]))
      .digest()
      .subarray(0, 20),
    sourceNames,
    sourceName: asset || 'Crackle',
    conditionId: `${idOf(sourceNames)}/Alarms/${escaped(rule)}/Condition`,
    conditionName: rule,
    conditionClass: isHealthRule(rule) ? 'SystemConditionClassType' : 'ProcessConditionClassType',
    maxTimeShelved: MAX_SILENCE_SECONDS * 1000,
    time: dateOf(timeUs),
    message: alarm.reason.message,
    severity: SEVERITIES[alarm.priority],
    retain: state !== 'normal',
    isActive: alarm.active,
    isAcknowledged: alarm.acknowledgedBy !== null,
    shelving: state === 'shelved' ? 'TimedShelved' : 'Unshelved',
    comment: alarm.comment ?? '',
    user: (change === 'shelved' ? alarm.shelvedBy : alarm.acknowledgedBy) ?? '',
  } as const;
}

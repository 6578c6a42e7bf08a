import { z } from 'zod';
import { nextAlarm } from '../models/alarm-lifecycle.ts';
import { commandError } from '../records/commands.ts';
import type { Alarm } from '../records/generated.ts';
import { isData } from '../records/stream.ts';
import { defineOperator } from './operator.ts';
import { storeBy } from './store.ts';

interface Entry {
  /** The sensors on which the rule is tripped. */
  readonly sensors: string[];
  readonly alarm: Alarm | undefined;
}

export const lifecycle = defineOperator<'condition', 'alarm', object, Entry>({
  description:
    "One ISA-18.2 alarm for each asset and rule, from its sensors' conditions and people's commands.",
  reads: 'condition',
  writes: 'alarm',
  settings: z.strictObject({}),
  stateVersion: 1,

  process(records, { state }) {
    const byRule = storeBy(state, 'rule');
    return records.filter(isData).flatMap((condition) => {
      const entry = byRule.get(condition);
      if (!entry && !condition.active) return [];
      const sensors = entry?.sensors.filter((sensor) => sensor !== condition.sensor) ?? [];
      if (condition.active) sensors.push(condition.sensor);
      const alarm = nextAlarm(entry?.alarm, { ...condition, active: sensors.length > 0 });
      byRule.set(condition, { sensors, alarm: alarm ?? entry?.alarm });
      return alarm ?? [];
    });
  },

  obey(command, { state, reject }) {
    const byRule = storeBy(state, 'rule');
    const error = commandError(command);
    if (error) reject(command, error);
    // A command for an unknown alarm may be for one of the gateway's.
    const entry = error ? undefined : byRule.get(command);
    const alarm = entry && nextAlarm(entry.alarm, command);
    if (!alarm) return [];
    byRule.set(command, { ...entry, alarm });
    return [alarm];
  },
});

/** How alarms and rules stand, as `crackle alarms` shows them. */
import type { Alarm, Command, Condition } from '../../records/generated.ts';
import { allLatest } from './latest.ts';
import type { Plant } from './plant.ts';

export const BOARD_TOPICS = ['conditions', 'alarms'];
const PRIORITIES = ['high', 'medium', 'low'];

export interface AlarmBoard {
  /** The latest state of each alarm, the most urgent first. */
  readonly alarms: Alarm[];
  /** The latest of each rule on each sensor. */
  readonly conditions: Condition[];
  /** Those that have not expired. */
  readonly inhibits: Command[];
}

export function boardOf({ alarms, sensors, assets }: Plant): AlarmBoard {
  const urgency = ({ priority }: Alarm): number => PRIORITIES.indexOf(priority);
  const { compare } = new Intl.Collator('en', { numeric: true });
  return {
    alarms: alarms.sort((a, b) => urgency(a) - urgency(b) || b.raisedUs - a.raisedUs),
    conditions: sensors
      .sort((a, b) => compare(a.asset, b.asset) || compare(a.sensor, b.sensor))
      .flatMap((view) => allLatest(view, 'condition')),
    inhibits: [...assets.values()].flatMap(({ inhibit }) =>
      inhibit && (inhibit.untilUs ?? 0) > Date.now() * 1000 ? [inhibit] : [],
    ),
  };
}

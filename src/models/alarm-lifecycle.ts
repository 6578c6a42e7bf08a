/** The states of an alarm, after ISA-18.2. */
import { ends } from '../records/commands.ts';
import type { Alarm, AlarmState, Command, Condition } from '../records/generated.ts';

/** Whether a rule is tripped on an asset as a whole, and the sensor that made it so. */
type Verdict = Pick<
  Condition,
  'asset' | 'sensor' | 'timeUs' | 'rule' | 'priority' | 'active' | 'worse' | 'reason'
>;

const UNSHELVED = { shelvedBy: null, shelvedUntilUs: null };
const UNACKNOWLEDGED = { acknowledgedBy: null, acknowledgedUs: null };

/** The alarm after a verdict or a command, or undefined if that changes nothing. */
export function nextAlarm(previous: Alarm | undefined, input: Verdict | Command): Alarm | undefined {
  const next = 'action' in input ? previous && commanded(previous, input) : judged(previous, input);
  return next && { ...next, timeUs: input.timeUs, state: stateOf(next) };
}

function judged(previous: Alarm | undefined, verdict: Verdict): Alarm | undefined {
  const { asset, sensor, timeUs, rule, priority, active, worse, reason } = verdict;
  if (active === (previous?.active ?? false) && !(active && worse)) return undefined;
  if (previous && !active) return { ...previous, active, change: 'cleared' };
  const isShelved = previous?.shelvedUntilUs != null;
  const { shelvedBy, shelvedUntilUs } = isShelved ? previous : UNSHELVED;
  return {
    kind: 'alarm',
    asset,
    sensor,
    timeUs,
    rule,
    priority,
    active,
    state: 'unacknowledged',
    change: 'raised',
    occurrence: (previous?.occurrence ?? 0) + 1,
    raisedUs: timeUs,
    ...UNACKNOWLEDGED,
    shelvedBy,
    shelvedUntilUs,
    comment: isShelved ? previous.comment : null,
    reason,
  };
}

function commanded(alarm: Alarm, command: Command): Alarm | undefined {
  const { action, by, timeUs, untilUs, comment } = command;
  if (action === 'acknowledge' && alarm.acknowledgedBy === null) {
    return { ...alarm, change: 'acknowledged', acknowledgedBy: by, acknowledgedUs: timeUs, comment };
  }
  if (action === 'shelve' && untilUs !== alarm.shelvedUntilUs) {
    return { ...alarm, change: 'shelved', shelvedBy: by, shelvedUntilUs: untilUs, comment };
  }
  if (action === 'unshelve' && alarm.shelvedUntilUs !== null && ends(command, alarm.shelvedUntilUs)) {
    // An alarm that is still active when it comes off the shelf calls for attention again.
    return { ...alarm, change: 'unshelved', ...UNSHELVED, ...(alarm.active && UNACKNOWLEDGED), comment };
  }
  return undefined;
}

function stateOf({ active, acknowledgedBy, shelvedUntilUs }: Alarm): AlarmState {
  if (shelvedUntilUs !== null) return 'shelved';
  if (acknowledgedBy === null) return active ? 'unacknowledged' : 'returned';
  return active ? 'acknowledged' : 'normal';
}

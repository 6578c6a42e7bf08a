import { CrackleError } from '../errors.ts';
import type { Command, CommandAction } from './generated.ts';

/** Nothing is silenced for good: a shelf or an inhibit lasts a month at most. */
export const MAX_SILENCE_SECONDS = 31 * 86_400;
const MAX_TEXT_LENGTH = 1000;

/**
 * Where a command is written, in one transaction and with its asset as the key. An inhibit travels with the samples, so that it covers
 * exactly the events that follow it; its copy in `conditions` is for those who show it.
 */
export const COMMAND_TOPICS: Readonly<Record<CommandAction, readonly string[]>> = {
  acknowledge: ['conditions'],
  shelve: ['conditions'],
  unshelve: ['conditions'],
  inhibit: ['waveforms', 'conditions'],
  release: ['waveforms', 'conditions'],
  reset: ['events'],
  load: ['events'],
};

export type CommandRequest = Pick<Command, 'asset' | 'action' | 'by' | 'via'> &
  Partial<Pick<Command, 'rule' | 'sensor' | 'untilUs' | 'comment' | 'baseline'>> & {
    /** How long a shelf or an inhibit lasts. */
    readonly seconds?: number;
  };

/** A checked command, given at `timeUs` by the wall clock. */
export function commandOf(request: CommandRequest, timeUs: number): Command {
  const {
    asset,
    action,
    by,
    via,
    seconds,
    rule = null,
    sensor = null,
    comment = null,
    baseline = null,
  } = request;
  const untilUs = seconds === undefined ? (request.untilUs ?? null) : timeUs + Math.round(seconds * 1e6);
  const command: Command = {
    kind: 'command',
    asset,
    timeUs,
    action,
    rule,
    sensor,
    untilUs,
    by,
    via,
    comment,
    baseline,
  };
  const error = commandError(command);
  if (error) throw error;
  return command;
}

/** Why a command cannot be obeyed, whoever wrote it. */
export function commandError(command: Command): CrackleError | null {
  const fault = faultOf(command);
  return fault === null ? null : new CrackleError('usage', `To ${command.action}, ${fault}.`);
}

function faultOf({ action, rule, by, comment, timeUs, untilUs, baseline }: Command): string | null {
  if (by.trim() === '') return 'say who you are';
  if (Math.max(by.length, comment?.length ?? 0) > MAX_TEXT_LENGTH) {
    return `keep the name and the comment to ${MAX_TEXT_LENGTH} characters`;
  }
  if (rule === null && ['acknowledge', 'shelve', 'unshelve', 'load'].includes(action)) return 'name the rule';
  if (action === 'load' && baseline === null) return 'give a baseline';
  const seconds = ((untilUs ?? timeUs) - timeUs) / 1e6;
  if ((action === 'shelve' || action === 'inhibit') && !(seconds > 0 && seconds <= MAX_SILENCE_SECONDS)) {
    return 'give a duration of up to 31 days';
  }
  return null;
}

/** Whether an unshelve or a release is meant for the shelf or inhibit that expires at `untilUs`. */
export function ends(command: Command, untilUs: number | null): boolean {
  return command.untilUs === null || command.untilUs === untilUs;
}

/** The inhibit that stands after a command, given the one that stood before. */
export function nextInhibit(standing: Command | undefined, command: Command): Command | undefined {
  if (command.action === 'inhibit') return command;
  return standing && command.action === 'release' && ends(command, standing.untilUs) ? undefined : standing;
}

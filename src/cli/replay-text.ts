import type { Replay } from '../jobs/replay/replay.ts';
import type { Outcome, TaskComparison } from '../views/replay-comparison.ts';
import { type Cell, percent, table } from './table.ts';

export function replayText({ namespace, events, tasks, alarms, losses }: Replay): string {
  const incomplete = losses.length > 0 ? ' Retention had removed part of the range.' : '';
  return [
    `Replayed ${events} events into the namespace ${namespace}.${incomplete}`,
    ...tasks.map(taskText),
    alarms.length === 0
      ? 'Neither side raised an alarm.'
      : table(
          ['Alarms raised', 'Asset', 'Live', 'Replay'],
          alarms.map(({ rule, asset, live, replay }) => [rule, asset, live, replay]),
        ),
  ].join('\n\n');
}

function taskText({ task, paired, agreement, severeAgreement, live, replay }: TaskComparison): string {
  const verdict =
    agreement === null
      ? 'no event has a result on both sides'
      : severeAgreement === null
        ? `of ${paired} events, ${percent(agreement, 1)} have the same class`
        : `of ${paired} events, ${percent(agreement, 1)} have the same rank or flag, and ${percent(severeAgreement, 1)} the same verdict on severity`;
  const rows = [...outcomeRows('live', live), ...outcomeRows('replay', replay)];
  return `Task ${task}: ${verdict}.\n${table(['Side', 'Model', 'Rank', 'Result', 'Events', 'Share'], rows)}`;
}

function outcomeRows(side: string, outcomes: readonly Outcome[]): Cell[][] {
  return outcomes.map(({ modelId, rank, name, severe, events }) => {
    const total = outcomes.reduce((sum, other) => sum + (other.modelId === modelId ? other.events : 0), 0);
    return [
      side,
      modelId,
      rank ?? '-',
      severe ? `${name} (severe)` : name,
      events,
      percent(events / total, 1),
    ];
  });
}

/** What the `model` commands print about a namespace. */
import type { ModelList } from '../jobs/promote.ts';
import type { Pointer } from '../models/promotions.ts';
import { timeText } from '../records/event-time.ts';
import { table } from './table.ts';

const SHOWN_CUTOVERS = 40;

export function pointersText(live: readonly Pointer[]): string {
  if (live.length === 0) return 'No model is live. Events are still detected and kept.';
  const hasOwn = (task: string): boolean =>
    live.some((pointer) => pointer.task === task && pointer.asset !== null);
  return table(
    ['Task', 'Assets', 'Live model'],
    live.map(({ task, asset, modelId }) => [
      task,
      asset ?? (hasOwn(task) ? '(others)' : '(all)'),
      modelId ?? 'none',
    ]),
  );
}

export function modelListText({ live, history, cutovers }: ModelList): string {
  const parts = [pointersText(live)];
  if (history.length > 0) {
    parts.push(
      table(
        ['When', 'Change', 'Task', 'Model', 'Assets'],
        history.map(({ timeUs, action, task, modelId, assets }) => [
          timeText(timeUs),
          action,
          task,
          modelId,
          assets?.join(', ') ?? '(all)',
        ]),
      ),
    );
  }
  const latest = [
    ...new Map(cutovers.map((one) => [JSON.stringify([one.asset, one.sensor, one.task]), one])).values(),
  ];
  if (latest.length > 0) {
    parts.push(
      table(
        ['Asset', 'Sensor', 'Task', 'Model', 'Since the event at', 'Before it'],
        latest
          .slice(0, SHOWN_CUTOVERS)
          .map(({ asset, sensor, task, modelId, timeUs, previousModelId }) => [
            asset,
            sensor,
            task,
            modelId,
            timeText(timeUs),
            previousModelId ?? 'none',
          ]),
      ),
    );
  }
  if (latest.length > SHOWN_CUTOVERS)
    parts.push(`${latest.length - SHOWN_CUTOVERS} more: use --asset or --json.`);
  return parts.join('\n\n');
}

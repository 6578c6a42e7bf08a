/** Names take their places in the Modbus map in the order in which they first appear, and keep them. */
import { allLatest } from '../../views/current/latest.ts';
import type { Plant } from '../../views/current/plant.ts';
import { alarmRulesOf, subjectsOf } from '../../views/current/subjects.ts';

export interface Slots {
  /** Each block's asset and sensor, as JSON. */
  readonly blocks: string[];
  readonly rule: string[];
  readonly task: string[];
  readonly label: string[];
}

export function newSlots(): Slots {
  return { blocks: [], rule: [], task: [], label: [] };
}

/** Gives a place to every name that has none, and tells whether there was one. */
export function assignSlots(slots: Slots, plant: Plant): boolean {
  const sizes = (): string => String(Object.values(slots).map(({ length }) => length));
  const before = sizes();
  const blocks = new Set(slots.blocks);
  const place = (names: string[], name: string): void => {
    if (!names.includes(name)) names.push(name);
  };
  for (const subject of subjectsOf(plant)) {
    if (!blocks.has(JSON.stringify(subject.names))) slots.blocks.push(JSON.stringify(subject.names));
    if (subject.level === 'sensor') continue;
    for (const rule of alarmRulesOf(subject)) place(slots.rule, rule);
  }
  const verdicts = plant.sensors.flatMap((view) => [
    ...allLatest(view, 'diagnosis'),
    ...allLatest(view, 'stage'),
  ]);
  for (const { task, probabilities } of verdicts) {
    place(slots.task, task);
    for (const label of Object.keys(probabilities)) place(slots.label, label);
  }
  return sizes() !== before;
}

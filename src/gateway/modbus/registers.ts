/** The register map: a block of 200 registers for the site, and one for each asset and each sensor. */
import type { Point } from '../../views/current/points.ts';
import type { Reading } from '../../views/current/readings.ts';
import type { Slots } from './slots.ts';

export const BLOCK_REGISTERS = 200;
/** A unit has 65,536 registers. Later blocks continue in the next unit. */
export const BLOCKS_PER_UNIT = 325;
/** What an integer reads as while it has no value. A float reads as NaN. */
const NO_VALUE = 0xffff;

/** Each key of a point, such as its rule, chooses one of a fixed number of places. */
const PLACES = {
  rule: { count: 30, stride: 1 },
  task: { count: 3, stride: 4 },
  from: { count: 8, stride: 16 },
  to: { count: 8, stride: 2 },
} as const;

export function placeOfBlock(block: number): { unit: number; address: number } {
  return {
    unit: 1 + Math.floor(block / BLOCKS_PER_UNIT),
    address: (block % BLOCKS_PER_UNIT) * BLOCK_REGISTERS,
  };
}

/** Where a reading is in its block. Undefined if Modbus does not carry it, or its key is past the last place. */
export function registerOf({ point, keys }: Reading, slots: Slots): number | undefined {
  if (typeof point.register === 'object') return point.register[slots.task.indexOf(keys.task)];
  let register: number | undefined = point.register;
  for (const [key, name] of Object.entries(keys)) {
    if (register === undefined) break;
    const { count, stride } = PLACES[key as keyof typeof PLACES];
    const index = key === 'rule' || key === 'task' ? slots[key].indexOf(name) : Number(name);
    register = index >= 0 && index < count ? register + index * stride : undefined;
  }
  return register;
}

/** Modbus has no text, so each is a code: its place in this list. */
export function codesOf(point: Point, slots: Slots): readonly string[] {
  return point.type === 'text' ? (point.codes ?? slots.label) : [];
}

/** Modbus has no quality for a value either, so one that cannot be trusted is left out. */
export function blockOf(readings: readonly Reading[], slots: Slots): Buffer {
  // All ones is both a NaN and NO_VALUE.
  const block = Buffer.alloc(2 * BLOCK_REGISTERS, 0xff);
  for (const reading of readings) {
    const { point, value, trust } = reading;
    const register = registerOf(reading, slots);
    if (register === undefined || value === null || trust === 'bad') continue;
    const number = typeof value === 'string' ? codesOf(point, slots).indexOf(value) : Number(value);
    if (point.type === 'float') block.writeFloatBE(number, 2 * register);
    else if (number >= 0) block.writeUInt16BE(Math.min(number, NO_VALUE - 1), 2 * register);
  }
  return block;
}

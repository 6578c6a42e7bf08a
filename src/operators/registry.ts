import type { Operator } from './operator.ts';

/** The operators that a topology can name. */
export const builtInOperators: Readonly<Record<string, Operator>> = {};

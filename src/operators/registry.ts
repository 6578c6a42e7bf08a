import { assign } from './assign.ts';
import { densenet } from './densenet.ts';
import { encode } from './encode.ts';
import { markov } from './markov.ts';
import type { AnyOperator } from './operator.ts';

/** The operators that a topology can name. */
export const builtInOperators: Readonly<Record<string, AnyOperator>> = { encode, assign, markov, densenet };

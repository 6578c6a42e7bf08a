import { markov } from './markov.ts';
import type { AnyOperator } from './operator.ts';

/** The operators that a topology can name. */
export const builtInOperators: Readonly<Record<string, AnyOperator>> = { markov };

import { activity } from './activity.ts';
import { assign } from './assign.ts';
import { cutover } from './cutover.ts';
import { damage } from './damage.ts';
import { densenet } from './densenet.ts';
import { detect } from './detect.ts';
import { encode } from './encode.ts';
import { fft } from './fft.ts';
import { lifecycle } from './lifecycle.ts';
import { locate } from './locate.ts';
import { markov } from './markov.ts';
import type { AnyOperator } from './operator.ts';
import { pool } from './pool.ts';
import { rule } from './rule.ts';
import { segment } from './segment.ts';

/** The operators that a topology can name. */
export const builtInOperators: Readonly<Record<string, AnyOperator>> = {
  fft,
  detect,
  encode,
  assign,
  markov,
  damage,
  segment,
  densenet,
  pool,
  locate,
  activity,
  rule,
  lifecycle,
  cutover,
};

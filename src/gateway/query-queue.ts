/** Has one protocol's queries take turns, so that its clients leave the history, the memory and the processor to the rest. */
import pLimit, { type LimitFunction } from 'p-limit';
import { CrackleError } from '../errors.ts';
import type { History, HistorySource } from '../views/history/history.ts';

export const MAX_WAITING_QUERIES = 200;

export class TooManyQueries extends Error {}

export class QueryQueue {
  readonly #limit: LimitFunction;

  constructor(atOnce: number) {
    this.#limit = pLimit(atOnce);
  }

  async run<T>(query: () => Promise<T>): Promise<T> {
    if (this.#limit.pendingCount >= MAX_WAITING_QUERIES)
      throw new TooManyQueries(`${MAX_WAITING_QUERIES} queries are waiting already. Send fewer at once.`);
    return this.#limit(query);
  }
}

/** A program would take a count of half the history for the truth, so it gets none. */
export async function wholeHistory(source: HistorySource): Promise<History> {
  const { history, isWhole } = await source.ready();
  if (isWhole) return history;
  throw new CrackleError(
    'output',
    'The history is still catching up with the topics, so it would give too little. Try again.',
  );
}

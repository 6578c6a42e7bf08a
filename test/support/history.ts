import { onTestFinished } from 'vitest';
import { KINDS } from '../../src/records/kinds.ts';
import { temporaryHistory } from '../../src/views/history/temporary.ts';
import { eventRecord } from './events.ts';
import { stateRecord } from './records.ts';

/** Gives each record to a view in the topic of its kind. Markers go to `events`. */
export async function feed(view, records) {
  for (const record of records)
    await view.apply({ topic: KINDS[record.kind]?.topic ?? 'events', records: [record] });
}

export async function historyOf(records, options) {
  const { history, discard } = await temporaryHistory(options);
  onTestFinished(discard);
  await feed(history, records);
  await history.commit();
  return history;
}

/** One each 10 ms. Every fourth is severe, and the one in the middle is the loudest. */
export function hits(count, fields = {}) {
  const own = Array.from({ length: count }, (_, i) => ({
    eventId: `coupon/${fields.sensor ?? 1}/${fields.runId ?? 'run'}/${i}`,
    amplitudeDb: i === count / 2 ? 99 : 40 + ((i * 7) % 30),
    ...fields,
    timeUs: (fields.timeUs ?? 0) + 10_000 * i,
  }));
  return {
    events: own.map(eventRecord),
    states: own.map((hit, i) => {
      const state = i % 4 === 0 ? { state: 1, stateName: 'major' } : {};
      return stateRecord({ ...hit, ...state, frequencyContent: 0.5, damageMode: null, inhibited: false });
    }),
  };
}

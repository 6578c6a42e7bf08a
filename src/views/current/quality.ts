/** Whether a sensor's values can be trusted. The codes are part of the Modbus map, so they never change. */
export const QUALITIES = {
  good: { code: 1, trust: 'good', meaning: 'It reports, with or without hits.' },
  paused: { code: 2, trust: 'uncertain', meaning: 'Its source announced a pause in its duty cycle.' },
  waiting: { code: 3, trust: 'bad', meaning: 'It is declared, and has never reported.' },
  ended: { code: 4, trust: 'bad', meaning: 'Its source ended the run.' },
  silent: { code: 5, trust: 'bad', meaning: 'Its source stopped sending.' },
  flatline: { code: 6, trust: 'bad', meaning: 'Its samples are constant.' },
  'noise-floor': { code: 7, trust: 'bad', meaning: 'Its noise floor is outside the commissioned range.' },
  'no-worker': { code: 8, trust: 'bad', meaning: 'Its data waits for a worker that has stopped.' },
  'no-broker': { code: 9, trust: 'bad', meaning: 'The gateway cannot reach Kafka.' },
} as const;

export type Quality = keyof typeof QUALITIES;
export type Trust = (typeof QUALITIES)[Quality]['trust'];

export function worstQuality(qualities: readonly Quality[]): Quality {
  return qualities.toSorted((a, b) => QUALITIES[b].code - QUALITIES[a].code)[0] ?? 'waiting';
}

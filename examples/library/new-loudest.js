import { defineOperator, flatMapData, z } from 'crackle-ae';

export default defineOperator({
  description: 'Passes on each hit that is louder than all before it at its sensor.',
  reads: 'event',
  writes: 'event',
  settings: z.strictObject({ marginDb: z.number().min(0).default(0) }),
  stateVersion: 1,

  process: (records, { settings, bySensor }) =>
    flatMapData(records, (event) => {
      const loudestDb = bySensor.get(event) ?? Number.NEGATIVE_INFINITY;
      if (event.amplitudeDb <= loudestDb + settings.marginDb) return [];
      bySensor.set(event, event.amplitudeDb);
      return [event];
    }),
});

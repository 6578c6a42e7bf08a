import { defineOperator, flatMapData, sensorKey, z } from 'crackle-ae';

export default defineOperator({
  description: 'Passes on each hit that is louder than all before it at its sensor.',
  reads: 'event',
  writes: 'event',
  settings: z.strictObject({ marginDb: z.number().min(0).default(0) }),
  stateVersion: 1,

  process: (records, { settings, state }) =>
    flatMapData(records, (event) => {
      const loudestDb = state.get(sensorKey(event)) ?? Number.NEGATIVE_INFINITY;
      if (event.amplitudeDb <= loudestDb + settings.marginDb) return [];
      state.set(sensorKey(event), event.amplitudeDb);
      return [event];
    }),
});

import { z } from 'zod';
import { StatesModel } from '../models/states/model.ts';
import { meanFrequencyContent, normalised } from '../models/states/spectra.ts';
import type { AeEvent, Latent } from '../records/generated.ts';
import { loudestDbOf } from '../records/loudest.ts';
import { bytesOf } from '../records/samples.ts';
import { originOf } from '../records/stream.ts';
import { eventsByModel } from './live-models.ts';
import { defineOperator, flatMapData } from './operator.ts';

export const encode = defineOperator({
  description:
    "The autoencoder's latent vector and reconstruction error for each event. Idle without a states model.",
  reads: 'event',
  writes: 'latent',
  settings: z.strictObject({}),
  async process(records, context) {
    const latents = new Map<AeEvent, Latent[]>();
    for (const [model, events] of eventsByModel(records, context, (live) => live instanceof StatesModel)) {
      const rows = events.map((event) => normalised(event, model.band));
      const encodings = await model.encode(rows);
      for (const [i, event] of events.entries()) {
        const { eventId, energyEu, peakFrequencyHz, load, inhibited, calibrated } = event;
        const latent: Latent = {
          kind: 'latent',
          ...originOf(event),
          eventId,
          modelId: model.id,
          amplitudeDb: loudestDbOf(event),
          energyEu,
          peakFrequencyHz,
          load,
          inhibited,
          calibrated,
          vector: bytesOf(encodings[i].vector),
          reconstructionError: encodings[i].error,
          frequencyContent: meanFrequencyContent(rows[i]),
        };
        latents.set(event, [latent]);
      }
    }
    return flatMapData(records, (event) => latents.get(event) ?? []);
  },
});

import { z } from 'zod';
import { CrackleError } from '../errors.ts';
import { StatesModel } from '../models/states/model.ts';
import type { DamageState } from '../records/generated.ts';
import { originOf } from '../records/stream.ts';
import { defineOperator, flatMapData } from './operator.ts';

export const assign = defineOperator({
  description: 'The nearest centroid as a severity rank. Flags noise, and signals unlike the training data.',
  reads: 'latent',
  writes: 'state',
  settings: z.strictObject({}),
  process: (records, context) =>
    flatMapData(records, (latent): DamageState[] => {
      const { eventId, modelId, amplitudeDb, energyEu, peakFrequencyHz, frequencyContent, load, inhibited } =
        latent;
      const refuse = (error: CrackleError): [] => {
        context.reject(latent, error);
        return [];
      };
      const model = context.models.byId(modelId);
      if (!(model instanceof StatesModel)) {
        const message = `Event ${eventId} was encoded by model ${modelId}, which is not loaded. Give that model with --model.`;
        return refuse(new CrackleError('model', message));
      }
      if (latent.vector.length !== model.latents * Float32Array.BYTES_PER_ELEMENT) {
        const message = `The latent vector of event ${eventId} does not hold the ${model.latents} values of model ${modelId}. Check what writes to this topic.`;
        return refuse(new CrackleError('record', message));
      }
      const features = { amplitudeDb, energyEu, peakFrequencyHz, frequencyContent, load, inhibited };
      return [{ kind: 'state', ...originOf(latent), eventId, modelId, ...model.assign(latent), ...features }];
    }),
});

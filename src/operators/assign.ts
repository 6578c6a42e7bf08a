import { z } from 'zod';
import { CrackleError } from '../errors.ts';
import { StatesModel } from '../models/states/model.ts';
import type { DamageState } from '../records/generated.ts';
import { originOf } from '../records/stream.ts';
import { defineOperator, flatMapData } from './operator.ts';

export const assign = defineOperator({
  description:
    "Each event's state, by its level or its nearest centroid. Flags noise, and signals unlike the training data.",
  reads: 'latent',
  writes: 'state',
  settings: z.strictObject({}),
  process: (records, context) =>
    flatMapData(records, (latent): DamageState[] => {
      const { eventId, modelId, amplitudeDb, energyEu, peakFrequencyHz, frequencyContent, load } = latent;
      const { inhibited, calibrated } = latent;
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
      if (model.outputs.level && !model.hearsLevel(calibrated)) context.notice('level_not_comparable');
      const features = {
        amplitudeDb,
        energyEu,
        peakFrequencyHz,
        frequencyContent,
        load,
        inhibited,
        calibrated,
      };
      return [{ kind: 'state', ...originOf(latent), eventId, modelId, ...model.assign(latent), ...features }];
    }),
});

/** How well spectra are reconstructed, beside the two references that give the figure its meaning. */
import { z } from 'zod';
import type { Session } from '../network/session.ts';
import type { Encoding } from './autoencoder.ts';
import { batchesOf } from './spectra.ts';

export const reconstruction = z.object({
  events: z.int(),
  mse: z.number(),
  /** The paper's global R²: one less the squared error over the spread of all magnitudes about their one mean. */
  r2: z.number(),
  /** The same for PCA with as many components as the model has latents, fitted to the same spectra. */
  pcaR2: z.number(),
  /** The same for answering every event with the mean training spectrum. */
  meanSpectrumR2: z.number(),
});
export type Reconstruction = z.infer<typeof reconstruction>;

/** Pools errors over any number of batches, and of models, in constant memory. */
export class ReconstructionTally {
  #events = 0;
  #level = 0;
  #power = 0;
  readonly #errors = { model: 0, pca: 0, meanSpectrum: 0 };

  async add(
    rows: readonly Float32Array[],
    encodings: readonly Encoding[],
    references: Session,
  ): Promise<void> {
    for (const spectra of batchesOf(rows)) {
      const { pcaError, meanSpectrumError } = await references.run({ spectra });
      for (const error of pcaError) this.#errors.pca += error;
      for (const error of meanSpectrumError) this.#errors.meanSpectrum += error;
      let level = 0;
      let power = 0;
      for (let i = 0; i < spectra.length; i++) {
        level += spectra[i];
        power += spectra[i] * spectra[i];
      }
      this.#level += level / rows[0].length;
      this.#power += power / rows[0].length;
    }
    for (const { error } of encodings) this.#errors.model += error;
    this.#events += rows.length;
  }

  result(): Reconstruction {
    const spread = this.#power - this.#level ** 2 / this.#events;
    // Spectra that do not vary leave nothing to explain.
    const r2 = (error: number): number => (spread > 0 ? 1 - error / spread : 0);
    const { model, pca, meanSpectrum } = this.#errors;
    return {
      events: this.#events,
      mse: model / this.#events,
      r2: r2(model),
      pcaR2: r2(pca),
      meanSpectrumR2: r2(meanSpectrum),
    };
  }
}

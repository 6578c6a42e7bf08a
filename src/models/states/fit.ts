import { CrackleError } from '../../errors.ts';
import type { ProgressBar } from '../../reporter.ts';
import type { Random } from '../../signal/random.ts';
import { Session } from '../network/session.ts';
import { type Encoding, encodeRows, type Hyperparameters, trainAutoencoder } from './autoencoder.ts';
import { AUTOENCODER_FILE, REFERENCES_FILE } from './model.ts';
import { principalComponents, referenceNetwork } from './principal-components.ts';
import { type Reconstruction, ReconstructionTally } from './reconstruction.ts';
import type { Example } from './training-set.ts';

interface Fit {
  readonly files: Record<string, Uint8Array>;
  readonly losses: number[];
  /** Of each scored example. */
  readonly encodings: Encoding[];
  readonly scores: Reconstruction;
}

/** Trains an autoencoder and its references on some examples, and scores them on others. */
export async function fit(
  training: readonly Example[],
  scored: readonly Example[],
  settings: Hyperparameters,
  random: Random,
  bar?: ProgressBar,
): Promise<Fit> {
  try {
    const [trainingRows, scoredRows] = [training, scored].map((examples) => examples.map(({ row }) => row));
    const components = await principalComponents(trainingRows, settings.latents, random);
    if (components.variance < 1e-8) throw allAlike();
    const { onnx, losses } = await trainAutoencoder(
      trainingRows,
      components,
      settings,
      random,
      (epoch, loss) => bar?.update(epoch, `epoch ${epoch}, loss ${loss.toPrecision(4)}`),
    );
    const files = { [AUTOENCODER_FILE]: onnx, [REFERENCES_FILE]: referenceNetwork(components) };
    const [network, references] = [await Session.open(onnx), await Session.open(files[REFERENCES_FILE])];
    const encodings = await encodeRows(network, scoredRows);
    const tally = new ReconstructionTally();
    await tally.add(scoredRows, encodings, references);
    await Promise.all([network.release(), references.release()]);
    return { files, losses, encodings, scores: tally.result() };
  } finally {
    bar?.stop();
  }
}

export function allAlike(): CrackleError {
  return new CrackleError(
    'input',
    'The events have the same spectrum, so there are no states to tell apart. Check that the input is not a test signal or a dead channel.',
  );
}

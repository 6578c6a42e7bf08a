/**
 * AE-DenseNet: three dense blocks joined by two transitions, then global average pooling and one dense layer.
 * The paper leaves the stem, the growth rate and the kernels open; those are Crackle's choice.
 */
import { add, mul } from '../network/arithmetic.ts';
import type { Tensor } from '../network/graph.ts';

export interface Architecture {
  /** The length of a waveform: a multiple of `SAMPLES_PER_STEP`. */
  readonly samples: number;
  readonly layersPerBlock: number;
  readonly classes: number;
}

export const STEM = { filters: 24, taps: 64, stride: 4, pool: 2 } as const;
const BLOCKS = 3;
const GROWTH = 12;
const TAPS = 3;
/** The paper's θ. */
const COMPRESSION = 0.5;
const TRANSITION_POOL = 4;

/** The samples that make one time step of the last block. */
export const SAMPLES_PER_STEP = STEM.stride * STEM.pool * TRANSITION_POOL ** (BLOCKS - 1);

/** What the network is made of. Training and inference each lay the features out in the way that is fastest for them. */
export interface Layers<Features extends { readonly channels: number }> {
  /** The `STEM` convolution of the input named `waveforms`, and its max pooling. */
  stem(name: string, samples: number): Features;
  /** The first half of batch normalisation. It has no weights, so all the layers that read a feature share it. */
  standardise(name: string, x: Features): Features;
  /** The second half, a shift, and then ReLU. The usual scale is left out: the next layer's weights hold it. */
  activate(name: string, x: Features): Features;
  /** Keeps the length, by padding with zeros. */
  convolve(name: string, x: Features, filters: number, taps: number): Features;
  join(first: Features, second: Features): Features;
  averagePool(x: Features, size: number): Features;
  /** Averages over time, and gives logits of shape [waveforms, classes]. */
  classify(name: string, x: Features, classes: number): Tensor;
}

/** From the inputs `waveforms` and `levels` to logits. */
export function denseNet<Features extends { readonly channels: number }>(
  layers: Layers<Features>,
  { samples, layersPerBlock, classes }: Architecture,
): Tensor {
  let x = layers.activate('stem', layers.standardise('stem', layers.stem('stem', samples)));
  for (let block = 1; block <= BLOCKS; block++) {
    x = layers.standardise(`block${block}`, x);
    for (let layer = 1; layer <= layersPerBlock; layer++) {
      const name = `block${block}.layer${layer}`;
      const grown = layers.convolve(name, layers.activate(name, x), GROWTH, TAPS);
      x = layers.join(x, layers.standardise(name, grown));
    }
    x = layers.activate(`block${block}`, x);
    if (block < BLOCKS) {
      // Pooling commutes with a one-tap convolution, and leaves it a quarter of the work.
      const filters = Math.floor(x.channels * COMPRESSION);
      x = layers.convolve(`transition${block}`, layers.averagePool(x, TRANSITION_POOL), filters, 1);
    }
  }
  const logits = layers.classify('head', x, classes);
  const { graph, shape } = logits;
  return add(logits, mul(graph.input('levels', [shape[0], 1]), graph.weight('head.level', [1, classes])));
}

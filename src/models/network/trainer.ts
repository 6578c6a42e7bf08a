import { add, div, mul, sqrt, square, sub } from './arithmetic.ts';
import { gradients } from './gradients.ts';
import type { Graph, Tensor, TrainableWeight, Weights } from './graph.ts';
import { concat, reshape } from './layout.ts';
import { Session, type Values } from './session.ts';

// Adam's usual constants (Kingma and Ba, 2015).
const BETA_1 = 0.9;
const BETA_2 = 0.999;
const EPSILON = 1e-8;

/** Minimises a loss with Adam. ONNX Runtime cannot train, so a whole step is one ordinary graph. */
export class Trainer {
  readonly #session: Session;
  readonly #trainable: readonly TrainableWeight[];
  #state: Values;
  #steps = 0;

  private constructor(session: Session, trainable: readonly TrainableWeight[], size: number) {
    this.#session = session;
    this.#trainable = trainable;
    const [weights, momentum, power] = [0, 1, 2].map(() => new Float32Array(size));
    for (const { initial, offset } of trainable) weights.set(initial, offset);
    this.#state = { weights, momentum, power };
  }

  static async create(graph: Graph, loss: Tensor): Promise<Trainer> {
    const { trainable } = graph;
    const parts = gradients(
      loss,
      trainable.map(({ tensor }) => tensor),
    );
    const gradient = concat(
      parts.map((part, index) => reshape(part, [trainable[index].initial.length])),
      0,
    );
    const { shape } = gradient;
    const nextMomentum = add(mul(graph.input('momentum', shape), BETA_1), mul(gradient, 1 - BETA_1));
    const nextPower = add(mul(graph.input('power', shape), BETA_2), mul(square(gradient), 1 - BETA_2));
    const direction = div(nextMomentum, add(sqrt(nextPower), EPSILON));
    const nextWeights = sub(graph.input('weights', shape), mul(direction, graph.input('stepSize', [])));
    const session = await Session.open(graph.toOnnx({ loss, nextWeights, nextMomentum, nextPower }));
    return new Trainer(session, trainable, shape[0]);
  }

  /** Learns from one batch, and returns its loss before the update. */
  async step(batch: Values, learningRate: number): Promise<number> {
    const steps = ++this.#steps;
    // Both averages start at zero. This corrects their bias.
    const stepSize = Float32Array.of((learningRate * Math.sqrt(1 - BETA_2 ** steps)) / (1 - BETA_1 ** steps));
    const result = await this.#session.run({ ...batch, ...this.#state, stepSize });
    this.#state = { weights: result.nextWeights, momentum: result.nextMomentum, power: result.nextPower };
    return result.loss[0];
  }

  weights(): Weights {
    const { weights } = this.#state;
    return new Map(
      this.#trainable.map(({ name, offset, initial }) => [
        name,
        weights.slice(offset, offset + initial.length),
      ]),
    );
  }

  release(): Promise<void> {
    return this.#session.release();
  }
}

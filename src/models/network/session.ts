import type { InferenceSession, Tensor } from 'onnxruntime-node';

/** A network's inputs or outputs, by name, in row-major order. */
export type Values = Readonly<Record<string, Float32Array>>;

type Runtime = typeof import('onnxruntime-node');

/** A network loaded into ONNX Runtime. This is the only place that loads the runtime, and only when first needed. */
export class Session {
  readonly #runtime: Runtime;
  readonly #session: InferenceSession;

  private constructor(runtime: Runtime, session: InferenceSession) {
    this.#runtime = runtime;
    this.#session = session;
  }

  static async open(onnx: Uint8Array): Promise<Session> {
    disableTelemetry();
    const runtime = await import('onnxruntime-node');
    // One thread: these networks are too small to share out, and sums keep their order, so that a seed fixes a model.
    const options = {
      intraOpNumThreads: 1,
      interOpNumThreads: 1,
      // Failures arrive as exceptions, so the log would only repeat them.
      logSeverityLevel: 4,
    } as const;
    return new Session(runtime, await runtime.InferenceSession.create(onnx, options));
  }

  /** Blocks its thread while it computes. An axis of any size takes its length from the values given. */
  async run(inputs: Values): Promise<Values> {
    const feeds: Record<string, Tensor> = {};
    for (const input of this.#session.inputMetadata) {
      const { name, shape } = input as InferenceSession.TensorValueMetadata;
      const known = shape.reduce(
        (size: number, length) => size * (typeof length === 'number' ? length : 1),
        1,
      );
      const lengths = shape.map((length) =>
        typeof length === 'number' ? length : inputs[name].length / known,
      );
      feeds[name] = new this.#runtime.Tensor(inputs[name], lengths);
    }
    const outputs = Object.entries(await this.#session.run(feeds));
    return Object.fromEntries(outputs.map(([name, { data }]) => [name, data as Float32Array]));
  }

  release(): Promise<void> {
    return this.#session.release();
  }
}

/**
 * The runtime reports usage to its maker unless the process's environment forbids it. A worker thread changes
 * only its own copy of the environment, so whoever starts one that opens a session calls this first.
 */
export function disableTelemetry(): void {
  process.env.ORT_DISABLE_TELEMETRY = '1';
}

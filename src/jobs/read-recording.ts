import { type InputOptions, openInputs } from '../daq/inputs.ts';
import type { Waveform } from '../records/generated.ts';
import { samplesOf } from '../records/samples.ts';
import { type Reporter, warningsOnly } from '../reporter.ts';

/** A triggered record, or a stretch of a continuous signal. */
export interface Chunk extends Waveform {
  /** At the sensor, if the signal is calibrated. */
  readonly volts: Float32Array;
}

/** Reads a file, or every recording in a folder, in chunks of bounded size. */
export async function* readRecording(
  path: string,
  options: InputOptions & { reporter?: Reporter } = {},
): AsyncGenerator<Chunk> {
  for (const source of await openInputs([path], options, options.reporter ?? warningsOnly)) {
    for await (const record of source.records()) {
      if (record.kind !== 'waveform') continue;
      const { voltsPerCount } = record.signal;
      const volts = new Float32Array(samplesOf(record.signal));
      for (let i = 0; i < volts.length; i++) volts[i] *= voltsPerCount;
      yield { ...record, volts };
    }
  }
}

import type { InputOptions } from '../../daq/inputs.ts';
import { isAbort } from '../../errors.ts';
import type { Reporter } from '../../reporter.ts';
import type { Connection } from '../../runtime/kafka/client.ts';
import type { Dataflow } from '../../runtime/topology.ts';

/** What every live source is given. */
export interface LivePublication extends Connection {
  /** Its name in the site file, or without one the name of its asset. */
  readonly source: string;
  readonly input: InputOptions;
  /** Runs this topology up to its events beside the DAQ, and sends no samples. */
  readonly detectWith?: Dataflow;
  readonly partitions?: number;
  /** Stops the source, and keeps what is not sent yet. */
  readonly signal: AbortSignal;
  readonly reporter: Reporter;
}

/** Waits for work that a stop ends with an AbortError. */
export async function untilStopped(work: Promise<void>): Promise<void> {
  try {
    await work;
  } catch (error) {
    if (!isAbort(error)) throw error;
  }
}

/**
 * Which recordings and stored events a namespace has been sent. A worker recognises only the latest runs of each
 * sensor, and no event.
 */
import { REMEMBERED_RUNS } from '../../operators/detection/sequence.ts';
import type { Cluster } from './cluster.ts';
import { NOTES_TOPIC, Notebook, noteRecord } from './notes.ts';
import type { Publisher } from './publisher.ts';

/** No name of a source holds a NUL. */
const RECORDINGS = '\0recordings';
/** The rest of a worker's memory is left for runs that are not noted here: live and interrupted ones. */
const RECOGNISED_RUNS = REMEMBERED_RUNS / 2;

/** A sensor's key and a run. For stored events, also the sample indices of the first and the last. */
export type SentRun = [sensor: string, runId: string, events?: [first: number, last: number]];

export class SentRuns {
  readonly #notebook: Notebook;
  /** By sensor key, each run's place in the order of sending. */
  readonly #places = new Map<string, Map<string, number>>();
  /** By sensor key and run. */
  readonly #events = new Map<string, [first: number, last: number][]>();

  static async open(cluster: Cluster, partitions: number): Promise<SentRuns> {
    const runs = new SentRuns(new Notebook(cluster, partitions, RECORDINGS));
    for (const name of (await runs.#notebook.read()).keys()) runs.#add(JSON.parse(name));
    return runs;
  }

  private constructor(notebook: Notebook) {
    this.#notebook = notebook;
  }

  /** Whether a worker might take it for new. A recent run may go again, in case it expired before any read it. */
  wouldDouble(sensor: string, runId: string): boolean {
    const places = this.#places.get(sensor);
    const place = places?.get(runId);
    return places !== undefined && place !== undefined && places.size - place > RECOGNISED_RUNS;
  }

  hasEvent(sensor: string, runId: string, sampleIndex: number): boolean {
    const ranges = this.#events.get(sensor + runId) ?? [];
    return ranges.some(([first, last]) => first <= sampleIndex && sampleIndex <= last);
  }

  /** Call it once the brokers have all of it. */
  async note(publisher: Publisher, run: SentRun): Promise<void> {
    const [sensor, runId, events] = run;
    if (!events && this.#places.get(sensor)?.has(runId)) return;
    this.#add(run);
    const key = this.#notebook.keyOf(JSON.stringify(run));
    await publisher.write(NOTES_TOPIC.name, this.#notebook.partition, key, noteRecord(true));
  }

  #add([sensor, runId, events]: SentRun): void {
    if (events) {
      this.#events.set(sensor + runId, [...(this.#events.get(sensor + runId) ?? []), events]);
      return;
    }
    const places = this.#places.get(sensor) ?? new Map<string, number>();
    this.#places.set(sensor, places.set(runId, places.size));
  }
}

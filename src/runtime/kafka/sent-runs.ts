/** Which recordings a namespace has been sent whole. A worker recognises only the latest runs of each sensor. */
import { REMEMBERED_RUNS } from '../../operators/detection/sequence.ts';
import type { Cluster } from './cluster.ts';
import { NOTES_TOPIC, Notebook, noteRecord } from './notes.ts';
import type { Publisher } from './publisher.ts';

/** No name of a source holds a NUL. */
const RECORDINGS = '\0recordings';
/** The rest of a worker's memory is left for runs that are not noted here: live and interrupted ones. */
const RECOGNISED_RUNS = REMEMBERED_RUNS / 2;

export class SentRuns {
  readonly #notebook: Notebook;
  /** By sensor key, each run's place in the order of sending. */
  readonly #places = new Map<string, Map<string, number>>();

  static async open(cluster: Cluster, partitions: number): Promise<SentRuns> {
    const runs = new SentRuns(new Notebook(cluster, partitions, RECORDINGS));
    for (const name of (await runs.#notebook.read()).keys()) {
      const [sensor, runId]: string[] = JSON.parse(name);
      runs.#add(sensor, runId);
    }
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

  /** Call it once the brokers have all of the run. */
  async note(publisher: Publisher, sensor: string, runId: string): Promise<void> {
    if (this.#places.get(sensor)?.has(runId)) return;
    this.#add(sensor, runId);
    const key = this.#notebook.keyOf(JSON.stringify([sensor, runId]));
    await publisher.write(NOTES_TOPIC.name, this.#notebook.partition, key, noteRecord(true));
  }

  #add(sensor: string, runId: string): void {
    const places = this.#places.get(sensor) ?? new Map<string, number>();
    this.#places.set(sensor, places.set(runId, places.size));
  }
}

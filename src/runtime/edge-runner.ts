import { fixedCatalog } from '../models/catalog.ts';
import type { StreamRecord } from '../records/stream.ts';
import { EmbeddedRunner } from './embedded-runner.ts';
import type { Notes } from './kafka/notes.ts';
import { type Parcel, parcelOf } from './spool.ts';
import type { SavedState } from './state-store.ts';
import { type Dataflow, upTo } from './topology.ts';

const STATE_NOTE = 'state ';

/** Its value is in base64. */
type StateNote = Omit<SavedState, 'value'> & { value: string };

/** Makes of a source's records what crosses the network: the samples, or only what a topology finds in them. */
export class Edge {
  readonly #runner?: EmbeddedRunner;

  /** Detection goes on from the state in `notes`. */
  constructor(detectWith?: Dataflow, notes: Notes = new Map()) {
    this.#runner = detectWith && new EmbeddedRunner(upTo('events', detectWith), fixedCatalog([]));
    for (const [name, note] of notes) {
      if (!name.startsWith(STATE_NOTE)) continue;
      const { value, ...state } = note as StateNote;
      this.#runner?.restore({ ...state, value: Buffer.from(value, 'base64') });
    }
  }

  async pass(records: readonly StreamRecord[]): Promise<readonly StreamRecord[]> {
    if (!this.#runner) return records;
    const found: (readonly StreamRecord[])[] = [];
    for await (const output of this.#runner.run('waveforms', records)) {
      if (output.topic === 'events') found.push(output.records);
    }
    return found.flat();
  }

  async parcel(records: readonly StreamRecord[]): Promise<Parcel> {
    return parcelOf(this.#runner ? 'events' : 'waveforms', await this.pass(records));
  }

  /** The state that has changed since the last call, such as the noise floor and a burst that is still open. */
  takeNotes(): Notes {
    return new Map(
      this.#runner?.takeChanges().map(({ value, ...state }) => {
        const note: StateNote | null = value && { ...state, value: value.toString('base64') };
        return [STATE_NOTE + JSON.stringify([state.operator, state.key]), note];
      }),
    );
  }
}

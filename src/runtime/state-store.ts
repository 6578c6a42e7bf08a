import { Encoder } from 'cbor-x';
import { CrackleError } from '../errors.ts';
import type { AnyOperator } from '../operators/operator.ts';
import { type Store, storeBy } from '../operators/store.ts';

/** One key of an operator's state, as a changelog holds it. */
export interface SavedState {
  readonly operator: string;
  readonly key: string;
  readonly version: number;
  /** The state as CBOR, or null once it is deleted. */
  readonly value: Buffer | null;
}

interface Owner {
  readonly name: string;
  readonly operator: Pick<AnyOperator, 'stateVersion' | 'migrate'>;
}

// Records are cbor-x's extension for objects, which lets a Map come back as a Map.
const cbor = new Encoder({ useRecords: true, copyBuffers: true });

/** An operator's state in memory. It knows which keys have changed since they were last saved. */
export class StateStore implements Store<unknown> {
  readonly bySensor = storeBy<unknown, 'sensor'>(this, 'sensor');
  readonly byAsset = storeBy<unknown>(this);
  readonly #node: Owner;
  readonly #values = new Map<string, unknown>();
  readonly #changed = new Set<string>();

  constructor(node: Owner) {
    this.#node = node;
  }

  get(key: string): unknown {
    return this.#values.get(key);
  }

  set(key: string, value: unknown): void {
    if (this.#version === 0) {
      throw new CrackleError(
        'topology',
        `The operator ${this.#node.name} keeps state, so it needs a stateVersion.`,
      );
    }
    this.#values.set(key, value);
    this.#changed.add(key);
  }

  delete(key: string): void {
    if (this.#values.delete(key)) this.#changed.add(key);
  }

  takeChanges(): SavedState[] {
    const changes = [...this.#changed].map((key) => ({
      operator: this.#node.name,
      key,
      version: this.#version,
      value: this.#values.has(key) ? Buffer.from(cbor.encode(this.#values.get(key))) : null,
    }));
    this.#changed.clear();
    return changes;
  }

  restore({ key, version, value }: SavedState): void {
    if (value === null) this.#values.delete(key);
    else this.#values.set(key, this.#upgrade(cbor.decode(value), version));
  }

  get #version(): number {
    return this.#node.operator.stateVersion ?? 0;
  }

  #upgrade(state: unknown, version: number): unknown {
    const { name, operator } = this.#node;
    if (version === this.#version) return state;
    if (version < this.#version && operator.migrate) return operator.migrate(state, version);
    throw new CrackleError(
      'record',
      `The saved state of ${name} has version ${version}, and this Crackle reads version ${this.#version}. ` +
        'Run the version that wrote it, or a later one.',
    );
  }
}

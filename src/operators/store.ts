/**
 * An operator's state by key, committed together with its output. A value is plain data: objects, arrays,
 * maps, numbers, strings and typed arrays. It may be changed in place, but only `set` marks it for saving.
 */
export interface Store<State, Key = string> {
  get(key: Key): State | undefined;
  set(key: Key, value: State): void;
  delete(key: Key): void;
}

/** A store whose key is any record that has these fields. */
export type StoreBy<Field extends string, State> = Store<State, Readonly<Record<Field, string | null>>>;

/** A view of a store, with one value for each asset, or for each combination of an asset and these fields. */
export function storeBy<State, Field extends string = never>(
  store: Store<State>,
  ...withinAsset: Field[]
): StoreBy<'asset' | Field, State> {
  const fields = ['asset' as const, ...withinAsset];
  // Making a key costs several times as much as finding it again.
  const known = newKeyTree();
  const keyOf = (record: Readonly<Record<'asset' | Field, string | null>>): string => {
    let node = known;
    for (const field of fields) node = node.children.getOrInsertComputed(record[field], newKeyTree);
    node.key ??= JSON.stringify(fields.map((field) => record[field]));
    return node.key;
  };
  return {
    get: (record) => store.get(keyOf(record)),
    set: (record, value) => store.set(keyOf(record), value),
    delete: (record) => store.delete(keyOf(record)),
  };
}

/** The keys that have been made, with one level for each field. */
interface KeyTree {
  key?: string;
  readonly children: Map<string | null, KeyTree>;
}

function newKeyTree(): KeyTree {
  return { children: new Map() };
}

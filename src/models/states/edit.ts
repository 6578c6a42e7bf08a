/** The engineer's word on a model's states. A model never changes, so the result is a new one. */
import { CrackleError } from '../../errors.ts';
import { MANIFEST_FILE, type ModelFolder, manifestAs, packModel } from '../folder.ts';
import { statesManifest } from './model.ts';
import { isSevere } from './ranks.ts';
import { reordered } from './sound-chain.ts';

export interface StateEdits {
  /** The present ranks, from least to most severe. The other edits use the ranks that result. */
  readonly order?: readonly number[];
  readonly names?: readonly (readonly [rank: number, name: string])[];
  /** Null for no severe state. */
  readonly severeFrom?: number | null;
}

export function editStates(folder: ModelFolder, edits: StateEdits): ModelFolder {
  if (folder.manifest.kind !== 'states')
    refuse(`Model ${folder.id} is a classifier, and has no states to edit.`);
  const { outputs } = manifestAs(folder, statesManifest);
  const ranks = [...outputs.states.keys()];
  const { order = ranks, names = [] } = edits;
  if (order.length !== ranks.length || !ranks.every((rank) => order.includes(rank))) {
    refuse(`--order must give each of the ranks ${ranks.join(',')} once.`);
  }
  const stranger = [...names.map(([rank]) => rank), edits.severeFrom ?? 0].find(
    (rank) => !ranks.includes(rank),
  );
  if (stranger !== undefined) refuse(`The model has no rank ${stranger}. It has ${ranks.join(', ')}.`);

  const named = new Map(names);
  const states = order.map((old, rank) => ({
    ...outputs.states[old],
    name: named.get(rank) ?? outputs.states[old].name,
  }));
  // Results are counted by state name, or by flag in its place.
  const taken = ['noise', 'novel', ...states.map(({ name }) => name)];
  const twice = taken.find((name, i) => taken.indexOf(name) < i);
  if (twice !== undefined) refuse(`"${twice}" is already the name of a state or a flag. Choose another.`);

  const { severeFrom = outputs.severeFrom } = edits;
  const moved = order.some((old, rank) => isSevere(old, severeFrom) !== isSevere(rank, severeFrom));
  if (edits.severeFrom === undefined && moved) {
    refuse(
      'This order puts a severe state below one that is not. Say where severe starts, with --severe-from.',
    );
  }
  if (edits.severeFrom === 0) {
    refuse(
      'Rank 0 cannot be severe: alarms follow the move from the states that are not severe to those that are.',
    );
  }

  const { training } = folder.manifest;
  const severeDeclared = outputs.severeDeclared || edits.severeFrom !== undefined;
  return packModel(
    {
      ...folder.manifest,
      outputs: {
        ...outputs,
        states,
        severeFrom,
        severeDeclared,
        sound: outputs.sound && reordered(outputs.sound, order),
      },
      training: { ...training, editedFrom: folder.id },
    },
    Object.fromEntries([...folder.files].filter(([name]) => name !== MANIFEST_FILE)),
  );
}

function refuse(message: string): never {
  throw new CrackleError('usage', message);
}

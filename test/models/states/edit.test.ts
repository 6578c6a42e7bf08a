import { expect, it } from 'vitest';
import { editStates } from '../../../src/models/states/edit.ts';
import { StatesModel } from '../../../src/models/states/model.ts';
import { drive } from '../../support/drive.ts';
import { resonantEvents, statesModel } from '../../support/states.ts';

const peaks = [150_000, 225_000, 360_000];
const { folder } = await statesModel(resonantEvents(60, peaks));

async function statesUnder(edited) {
  const models = [await StatesModel.open(edited)];
  const { output } = await drive({ encode: {}, assign: {} }, resonantEvents(3, peaks), { models });
  return output.map(({ state, stateName, severeFrom }) => [state, stateName, severeFrom]);
}

it('re-ranks, names and declares severe, as a new model', async () => {
  const edited = editStates(folder, { order: [2, 0, 1], names: [[2, 'split']], severeFrom: 2 });
  expect(await statesUnder(edited)).toEqual([
    [1, 'matrix cracking', 2],
    [2, 'split', 2],
    [0, 'fibre breakage', 2],
  ]);
  expect(edited.id).not.toBe(folder.id);
  expect(edited.manifest.training.editedFrom).toBe(folder.id);
});

it('keeps the severe states unless told otherwise', () => {
  expect(editStates(folder, { order: [0, 2, 1] }).manifest.outputs.severeFrom).toBe(1);
  expect(editStates(folder, { severeFrom: null }).manifest.outputs.severeFrom).toBeNull();
});

it.each([
  [{ order: [0, 1] }, /each of the ranks 0,1,2 once/],
  [{ order: [0, 1, 1] }, /each of the ranks/],
  [{ order: [1, 0, 2] }, /--severe-from/],
  [{ severeFrom: 3 }, /no rank 3/],
  [{ severeFrom: 0 }, /Rank 0 cannot be severe/],
  [{ names: [[5, 'x']] }, /no rank 5/],
  [{ names: [[0, 'delamination']] }, /already the name/],
  [{ names: [[0, 'noise']] }, /already the name/],
])('refuses %j', (edits, message) => {
  expect(() => editStates(folder, edits)).toThrow(message);
});

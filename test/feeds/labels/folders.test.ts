import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { classFolders, foldersNamed } from '../../../src/feeds/labels/folders.ts';
import { scratchFolder } from '../../support/command-line.ts';

function labelsOf(inputs, files) {
  const root = scratchFolder();
  for (const file of files) mkdirSync(dirname(join(root, file)), { recursive: true });
  const inRoot = (paths) => paths.map((path) => join(root, path));
  return classFolders(inRoot(inputs), inRoot(files));
}

test.each([
  [['data'], ['data/far/1.wav', 'data/close/1.wav'], ['far', 'close']],
  [['data'], ['data/set/far/day1/1.wav', 'data/set/close/1.wav'], ['far', 'close']],
  [['data'], ['data/far/1.wav', 'data/close/1.wav', 'data/1.wav'], ['far', 'close', null]],
  [
    ['x/far', 'y/far', 'y/close'],
    ['x/far/1.wav', 'y/far/1.wav', 'y/close/1.wav'],
    ['far', 'far', 'close'],
  ],
  [['data'], ['data/1.wav', 'data/2.wav'], [null, null]],
])('%j with %j', (inputs, files, labels) => {
  expect(labelsOf(inputs, files)).toEqual(labels);
});

test('two crossed levels of folders are refused, until the classes are named', () => {
  const files = ['data/x/far/1.wav', 'data/x/close/1.wav', 'data/y/far/1.wav'];
  expect(() => labelsOf(['data'], files)).toThrow('Both x and y hold a folder far');
  expect(foldersNamed(['close', 'far'], [...files, 'data/far'])).toEqual(['far', 'close', 'far', null]);
});

import { expect, it } from 'vitest';
import { storeBy } from '../../src/operators/store.ts';
import { sensorKey } from '../../src/records/stream.ts';
import { StateStore } from '../../src/runtime/state-store.ts';

const newStore = () => new StateStore({ name: 'own', operator: { stateVersion: 1 } });

it('saves under the keys that earlier releases wrote', () => {
  const store = newStore();
  const record = { asset: 'blade', sensor: 'a"b', task: 'wear', rule: 'drift' };
  const views = [store.byAsset, store.bySensor, storeBy(store, 'sensor', 'task'), storeBy(store, 'rule')];
  for (const view of views) view.set(record, 1);
  expect(store.takeChanges().map(({ key }) => key)).toEqual([
    '["blade"]',
    '["blade","a\\"b"]',
    '["blade","a\\"b","wear"]',
    '["blade","drift"]',
  ]);
});

it('gives an operator by sensor what it had kept under sensorKey', () => {
  const store = newStore();
  const record = { asset: 'blade', sensor: '1' };
  store.set(sensorKey(record), 80);
  expect(store.bySensor.get(record)).toBe(80);
  store.bySensor.delete(record);
  expect(store.get(sensorKey(record))).toBeUndefined();
});

it('keeps sensors apart when they take turns, even in one object', () => {
  const { bySensor } = newStore();
  const names = [
    { asset: 'a', sensor: '1' },
    { asset: 'a', sensor: '2' },
    { asset: 'b', sensor: '2' },
  ];
  const record = {};
  for (const [i, name] of names.entries()) bySensor.set(Object.assign(record, name), i);
  expect(names.map(bySensor.get)).toEqual([0, 1, 2]);
});

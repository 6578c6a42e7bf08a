/** What a release stores, as later releases must be able to read it: records, operators' state and models. */
import { simulateCoupon } from '../../src/daq/simulator/coupon.ts';
import { fixedCatalog } from '../../src/models/catalog.ts';
import { unpackModel } from '../../src/models/folder.ts';
import { openModel } from '../../src/models/open-model.ts';
import { Task } from '../../src/runtime/task.ts';
import { loadTopology } from '../../src/runtime/topology-file.ts';
import { collect } from './drive.ts';

export const FIXTURES = new URL('../fixtures/releases/', import.meta.url);

/** A simulated run in two halves. A release saves its state after the first, and its successor goes on from there. */
export async function halves() {
  const records = await collect(simulateCoupon({ durationS: 4, sensors: 1, fails: false }).source.records());
  return [records.slice(0, records.length >> 1), records.slice(records.length >> 1)];
}

/** Runs records through the default topology from a saved state, with models given as their files. */
export async function resume(records, saved, modelFiles, topic = 'waveforms') {
  const models = await Promise.all(
    modelFiles.map((files) => openModel(unpackModel('a fixture', (name) => files[name]))),
  );
  const notices = [];
  const host = {
    models: fixedCatalog(models),
    notice: (_node, what) => notices.push(what),
    reject(_node, _record, error) {
      throw error;
    },
  };
  const tasks = (await loadTopology()).stages.flatMap(({ flows }) =>
    flows.map((flow) => new Task(flow, host)),
  );
  for (const state of saved) {
    tasks.find(({ storeNames }) => storeNames.includes(state.operator)).restore(state);
  }
  const outputs = [{ topic, records }];
  for (const { topic, records } of outputs) {
    for (const task of tasks) if (task.flow.topic === topic) outputs.push(...(await task.process(records)));
  }
  return {
    records: outputs.flatMap(({ records }) => records),
    saved: tasks.flatMap((task) => task.takeChanges()),
    notices,
  };
}

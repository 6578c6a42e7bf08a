import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { withCluster } from '../../src/runtime/kafka/cluster.ts';
import { isReplay } from '../../src/runtime/replay-marker.ts';
import { crackle, readJsonLines, scratchFolder, tryCrackle } from '../support/command-line.ts';
import { describeOnKafka, eventually, newNamespace } from '../support/kafka.ts';
import { flowingHits, saveHits } from '../support/ringing-hits.ts';
import { differences } from '../support/same-records.ts';

const json = async (...args) => JSON.parse(await crackle(...args, '--json'));
async function replayedStates({ brokers }, { namespace }) {
  const out = join(scratchFolder(), 'states.jsonl');
  await crackle('export', 'states', '--brokers', brokers, '--namespace', namespace, '--out', out);
  return readJsonLines(out);
}

const idsOf = (records) => records.map(({ eventId }) => eventId);

describeOnKafka('retraining on a live namespace', () => {
  it('goes from no model through train, replay, promote and rollback while data flows', async () => {
    const space = newNamespace();
    const { flags } = space;
    const folder = scratchFolder();
    const at = (name) => join(folder, name);
    const worker = await space.startWorker('--partitions', 2);
    const flow = flowingHits(space, ['east', 'west']);
    const lastModelOn = async (asset) =>
      (await space.exported('states')).findLast((one) => one.asset === asset)?.modelId;
    const uses = (asset, id) => eventually(async () => expect(await lastModelOn(asset)).toBe(id));

    // Collect, and train on a part of the history.
    await space.atLeast('events', 100);
    expect(await space.exported('states')).toEqual([]);
    const first = await json('train', 'states', '--asset', 'east', '--to', 4, '--out', at('first'), ...flags);
    expect(first.trainedOn.sensors).toEqual([{ asset: 'east', sensor: '1', events: 40 }]);
    await crackle('model', 'promote', at('first'), ...flags);
    await uses('west', first.id);

    // A replay of the live model agrees with it, and one of a second model is set beside it.
    const again = await json('replay', ...flags);
    expect(again.tasks).toMatchObject([{ task: 'states', agreement: 1, severeAgreement: 1 }]);
    const second = await json('train', 'states', '--seed', 2, '--out', at('second'), ...flags);
    const tried = await json('replay', '--model', at('second'), '--asset', 'west', ...flags);
    const [{ paired, severeAgreement, live, replay }] = tried.tasks;
    expect(paired).toBeGreaterThan(0);
    expect(severeAgreement).toBeGreaterThan(0.8);
    expect([live[0].modelId, replay[0].modelId]).toEqual([first.id, second.id]);
    const replayed = { brokers: space.brokers, namespace: tried.namespace };
    expect(await replayedStates(space, tried)).toHaveLength(tried.events);
    expect(await Promise.all([replayed, space].map((one) => withCluster(one, isReplay)))).toEqual([
      true,
      false,
    ]);

    // A damaged model is refused. The second goes live on one asset, then on all, and is rolled back.
    cpSync(at('second'), at('damaged'), { recursive: true });
    writeFileSync(at('damaged/autoencoder.onnx'), 'x');
    expect((await tryCrackle('model', 'promote', at('damaged'), ...flags)).stderr).toMatch(/is damaged/);
    await crackle('model', 'promote', at('second'), '--asset', 'west', ...flags);
    await uses('west', second.id);
    expect(await lastModelOn('east')).toBe(first.id);
    await crackle('model', 'promote', second.id, ...flags);
    await uses('east', second.id);

    // A worker that starts with the old flags follows the promotion, and takes over from the first.
    const restarted = await space.startWorker('--model', at('first'));
    await restarted.says(new RegExp(`warning: --model gives .*${first.id}.*${second.id} is live`));
    expect(await worker.stop()).toBe(0);
    await crackle('model', 'rollback', ...flags);
    await uses('east', first.id);

    // From the first promotion on, every event has one state, and the cut-overs say where the models changed.
    const events = await space.atLeast('events', await flow.stop());
    for (const [asset, models] of Object.entries({ east: [first, second, first], west: [first, second] })) {
      const own = (records) => records.filter((record) => record.asset === asset);
      await eventually(async () =>
        expect(idsOf(await space.exported('states'))).toContain(own(events).at(-1).eventId),
      );
      const states = own(await space.exported('states'));
      expect(idsOf(states)).toEqual(idsOf(own(events).slice(-states.length)));
      const changes = states.filter(({ modelId }, i) => modelId !== states[i - 1]?.modelId);
      expect(changes.map(({ modelId }) => modelId)).toEqual(models.map(({ id }) => id));
      const { cutovers } = await json('model', 'list', '--asset', asset, ...flags);
      expect(idsOf(cutovers)).toEqual(idsOf(changes));
    }
    expect(await space.exported('dead-letters')).toEqual([]);
  });

  it('keeps an alarm through the promotion of a model that sees no damage', async () => {
    const space = newNamespace();
    const { flags } = space;
    const folder = scratchFolder();
    const at = (name) => join(folder, name);
    const rule = '{operator: rule, watch: severe-share, limit: 0.3, window: 20, offDelaySeconds: 0}';
    writeFileSync(at('site.yaml'), `extends: composite\noperators: {severe-share: ${rule}}`);
    const topology = ['--topology', at('site.yaml')];
    const hits = await saveHits(at('beam.npz'), 40);
    await crackle('train', 'states', hits, '--out', at('wary'));
    const blind = await json('model', 'edit', at('wary'), '--severe-from', 'none', '--out', at('blind'));
    await space.startWorker(...topology, '--model', at('wary'), '--partitions', 1);
    await space.publish(hits);
    await space.atLeast('alarms', 1);
    const { alarms } = await json('replay', ...topology, '--model', at('blind'), ...flags);
    expect(alarms).toEqual([{ rule: 'severe-share', asset: 'beam', live: 1, replay: 0 }]);

    await crackle('model', 'promote', at('blind'), ...flags);
    await space.publish(await saveHits(hits, 60));
    expect((await space.atLeast('states', 100)).at(-1).modelId).toBe(blind.id);
    await eventually(async () => {
      const condition = (await space.exported('conditions')).findLast(({ rule }) => rule === 'severe-share');
      expect(condition).toMatchObject({ status: 'held', active: true });
    });
    expect(await space.exported('alarms')).toMatchObject([{ rule: 'severe-share', active: true }]);
  });

  it('guards the live model, and replays what retention has left', async () => {
    const space = newNamespace();
    const { flags } = space;
    const folder = scratchFolder();
    const at = (name) => join(folder, name);
    await crackle('train', 'states', await saveHits(at('fast.npz'), 20), '--out', at('wide'));
    const slow = await saveHits(at('slow.npz'), 40, 500_000);
    const { id } = await json('train', 'states', slow, '--out', at('narrow'));
    await space.startWorker('--model', at('narrow'), '--partitions', 1);
    await space.publish(slow);
    const states = await space.atLeast('states', 40);

    const refusals = [
      [['model', 'promote', at('wide')], /does not fit 1 of 1 sensors, so nothing changed.*250 kHz/],
      [['run', '--model', at('wide')], new RegExp(`but ${id} is live.*crackle model promote`)],
      [['replay', '--into', space.namespace], /is in use/],
      [['replay', '--from', '2030-01-01'], /nothing to replay/],
      [['model', 'rollback', '--task', 'depth'], /no live depth model/],
    ];
    for (const [args, message] of refusals) {
      expect(await tryCrackle(...args, ...flags)).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(message),
      });
    }
    expect((await json('model', 'list', ...flags)).live).toEqual([
      { task: 'states', asset: null, modelId: id },
    ]);

    const detected = await json('replay', '--detect-again', '--pace', 100, ...flags);
    expect(detected).toMatchObject({ events: 40, losses: [] });
    expect(differences(await replayedStates(space, detected), states)).toEqual([]);

    const admin = space.kafkajs.admin();
    await admin.connect();
    // kafkajs deletes only from a topic that it has looked up.
    await admin.fetchTopicOffsets(`${space.namespace}.events`);
    await admin.deleteTopicRecords({
      topic: `${space.namespace}.events`,
      partitions: [{ partition: 0, offset: '20' }],
    });
    await admin.disconnect();
    const cut = await json('replay', ...flags);
    expect(cut.events).toBeLessThan(40);
    expect(cut.losses).toEqual([expect.stringMatching(/Retention has removed .*events held of slow before/)]);
    expect(await json('replay', '--from', 30, ...flags)).toMatchObject({ events: 10, losses: [] });
  });
});

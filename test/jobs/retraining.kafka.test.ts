import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { isData } from '../../src/records/stream.ts';
import { silent } from '../../src/reporter.ts';
import { withCluster } from '../../src/runtime/kafka/cluster.ts';
import { TopicSnapshot } from '../../src/runtime/kafka/topic-snapshot.ts';
import { isReplay } from '../../src/runtime/replay-marker.ts';
import { crackle, scratchFolder, tryCrackle } from '../support/command-line.ts';
import { collect } from '../support/drive.ts';
import { commandsOf } from '../support/guide.ts';
import { describeOnKafka, eventually, newNamespace } from '../support/kafka.ts';
import { flowingHits, saveHits } from '../support/ringing-hits.ts';
import { differences } from '../support/same-records.ts';

const json = async (...args) => JSON.parse(await crackle(...args, '--json'));
const idsOf = (records) => records.map(({ eventId }) => eventId);

/** The data in a topic, read in this process, as it is asked for often. */
function recordsIn({ brokers, namespace }, topic) {
  return withCluster({ brokers, namespace }, async (cluster) =>
    (await collect((await TopicSnapshot.of(cluster, topic, {})).records(silent))).filter(isData),
  );
}

/** The records of a topic, once they meet a condition. */
function once(space, topic, isMet) {
  return eventually(async () => {
    const records = await recordsIn(space, topic);
    expect(isMet(records), `${topic} of ${records.length} records is as awaited`).toBe(true);
    return records;
  });
}

const atLeast = (space, topic, count) => once(space, topic, ({ length }) => length >= count);

describeOnKafka('retraining on a live namespace', () => {
  it('follows the guide from no model through train, replay, promote and rollback while data flows', async () => {
    const space = newNamespace();
    const folder = scratchFolder();
    const at = (name) => join(folder, name);
    const guideFor = (model) => {
      const [train, replay, promoteOne, promote, list, rollback] = commandsOf('guides/retrain.md', {
        '127.0.0.1:9092': [space.brokers, '--namespace', space.namespace],
        'models/new': at(model),
        'blade-7': 'west',
      });
      return { train, replay, promoteOne, promote, list, rollback };
    };
    const [firstGuide, guide] = [guideFor('first'), guideFor('second')];
    const lastModel = (states, asset) => states.findLast((state) => state.asset === asset)?.modelId;
    const uses = (asset, { id }) => once(space, 'states', (states) => lastModel(states, asset) === id);
    const worker = await space.startWorker('--partitions', 2);
    const flow = flowingHits(space, ['east', 'west']);

    // Collect, and train a first model on one asset.
    await atLeast(space, 'events', 60);
    expect(await recordsIn(space, 'states')).toEqual([]);
    const first = await json(...firstGuide.train, '--asset', 'east');
    expect(first.trainedOn.sensors).toMatchObject([{ asset: 'east' }]);
    await crackle(...firstGuide.promote);
    await uses('west', first);

    // Train a second, and set its replay beside what was live.
    const second = await json(...guide.train);
    const tried = await json(...guide.replay);
    const [{ paired, severeAgreement, live, replay }] = tried.tasks;
    expect(paired).toBeGreaterThan(0);
    expect(severeAgreement).toBeGreaterThan(0.8);
    expect([live[0].modelId, replay[0].modelId]).toEqual([first.id, second.id]);
    const replayed = { brokers: space.brokers, namespace: tried.namespace };
    expect(await recordsIn(replayed, 'states')).toHaveLength(tried.events);
    expect([await withCluster(replayed, isReplay), await withCluster(space, isReplay)]).toEqual([
      true,
      false,
    ]);

    await crackle(...guide.promoteOne);
    expect(lastModel(await uses('west', second), 'east')).toBe(first.id);
    await crackle(...guide.promote);
    await uses('east', second);

    // A worker that starts with the old model follows the promotion, and takes over from the first.
    const restarted = await space.startWorker('--model', at('first'));
    await restarted.says(new RegExp(`warning: --model gives .*${first.id}.*${second.id} is live`));
    expect(await worker.stop()).toBe(0);
    await crackle(...guide.rollback);
    await uses('east', first);

    // From the first promotion on, every event has one state, and the cut-overs say where the models changed.
    const events = await atLeast(space, 'events', await flow.stop());
    const { cutovers } = await json(...guide.list);
    for (const [asset, models] of Object.entries({ east: [first, second, first], west: [first, second] })) {
      const own = (records) => records.filter((record) => record.asset === asset);
      const states = own(
        await once(space, 'states', (all) => idsOf(all).includes(own(events).at(-1).eventId)),
      );
      expect(idsOf(states)).toEqual(idsOf(own(events).slice(-states.length)));
      const changes = states.filter(({ modelId }, i) => modelId !== states[i - 1]?.modelId);
      expect(changes.map(({ modelId }) => modelId)).toEqual(models.map(({ id }) => id));
      expect(idsOf(own(cutovers))).toEqual(idsOf(changes));
    }
    expect(await space.exported('dead-letters')).toEqual([]);
  }, 480_000);

  it('keeps an alarm through the promotion of a model that sees no damage', async () => {
    const space = newNamespace();
    const { flags } = space;
    const folder = scratchFolder();
    const at = (name) => join(folder, name);
    const rule = '{operator: rule, watch: severe-share, limit: 0.3, window: 20, offDelaySeconds: 0}';
    writeFileSync(at('site.yaml'), `extends: composite\noperators: {severe-share: ${rule}}`);
    const topology = ['--topology', at('site.yaml')];
    const hits = await saveHits(at('beam.npz'), 40);
    await crackle('train', 'states', hits, '--material', 'cfrp', '--out', at('wary'));
    const blind = await json('model', 'edit', at('wary'), '--severe-from', 'none', '--out', at('blind'));
    await space.startWorker(...topology, '--model', at('wary'), '--partitions', 1);
    await space.publish(hits);
    await atLeast(space, 'alarms', 1);
    const { alarms } = await json('replay', ...topology, '--model', at('blind'), ...flags);
    expect(alarms).toEqual([{ rule: 'severe-share', asset: 'beam', live: 1, replay: 0 }]);

    await crackle('model', 'promote', at('blind'), ...flags);
    await space.publish(await saveHits(hits, 60));
    expect((await atLeast(space, 'states', 100)).at(-1).modelId).toBe(blind.id);
    await eventually(async () => {
      const condition = (await recordsIn(space, 'conditions')).findLast(
        ({ rule }) => rule === 'severe-share',
      );
      expect(condition).toMatchObject({ status: 'held', active: true });
    });
    expect(await recordsIn(space, 'alarms')).toMatchObject([{ rule: 'severe-share', active: true }]);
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
    const states = await atLeast(space, 'states', 40);

    cpSync(at('narrow'), at('damaged'), { recursive: true });
    writeFileSync(at('damaged/autoencoder.onnx'), 'x');
    const refusals = [
      [['model', 'promote', at('damaged')], /is damaged/],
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

    const halfway = { ...space, namespace: `${space.namespace}-halfway` };
    const topicsOfHalfway = () =>
      withCluster(halfway, async (cluster) =>
        [...(await cluster.describe()).partitions.keys()].filter((name) =>
          name.startsWith(halfway.namespace),
        ),
      );
    const paced = space.start('replay', '--pace', 0.001, '--into', halfway.namespace);
    await eventually(async () => expect(await topicsOfHalfway()).toContain(`${halfway.namespace}.states`));
    expect(await paced.stop('SIGINT')).toBe(130);
    await eventually(async () => expect(await topicsOfHalfway()).toEqual([]));

    const detected = await json('replay', '--detect-again', '--pace', 100, ...flags);
    expect(detected).toMatchObject({ events: 40, losses: [], tasks: [{ paired: 40, agreement: 1 }] });
    expect(
      differences(await recordsIn({ ...space, namespace: detected.namespace }, 'states'), states),
    ).toEqual([]);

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
    expect(await json('replay', '--model', id, '--from', 30, ...flags)).toMatchObject({
      events: 10,
      losses: [],
    });
  });
});

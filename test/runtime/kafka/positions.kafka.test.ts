import { expect, test } from 'vitest';
import { measureBacklogs } from '../../../src/gateway/kafka/backlogs.ts';
import { encodeRecord } from '../../../src/runtime/codec.ts';
import { withCluster } from '../../../src/runtime/kafka/cluster.ts';
import { Publisher } from '../../../src/runtime/kafka/publisher.ts';
import { ensureTopics } from '../../../src/runtime/kafka/topics.ts';
import { StateStore } from '../../../src/runtime/state-store.ts';
import { changingSite, counter, loudHit } from '../../support/changing-site.ts';
import { describeOnKafka, eventually, opened } from '../../support/kafka.ts';
import { commandRecord } from '../../support/rule-inputs.ts';

const COUNTING = { count: counter('main', 'counted') };

/** What a worker of 0.1.0 leaves once it has counted the ten events so far: state and results, and no position. */
async function countAsRelease(site) {
  const store = new StateStore({ name: 'count', operator: { stateVersion: 1 } } as never);
  store.set('count', 10);
  const state = encodeRecord({ kind: 'changelog', version: 1, state: store.takeChanges()[0].value });
  const events = (await site.data('events')).filter(({ kind }) => kind === 'event');
  await withCluster(site, async (cluster) => {
    await ensureTopics(cluster, [
      { name: 'counted', keeps: 'events' },
      { name: 'changelog.main', keeps: 'latest' },
    ]);
    const publisher = await Publisher.open(cluster, 1);
    for (const [at, event] of events.entries()) await publisher.send('counted', { ...event, load: at + 1 });
    await publisher.flush();
    await publisher.close();
  });
  const producer = await opened(site.kafkajs.producer());
  await producer.send({
    topic: `${site.namespace}.changelog.main`,
    messages: [{ key: 'count count', value: state }],
  });
}

describeOnKafka("once Kafka has expired a group's offsets", () => {
  test('a stage goes on where it was, obeys no command again, and shows no false backlog', async () => {
    const site = await changingSite();
    const topology = { ...COUNTING, loud: loudHit('main'), lifecycle: {} };
    const worker = await site.run(topology);
    await site.publish('blade', { breaks: true });
    await site.alarmed('blade loud unacknowledged');
    await site.send('conditions', [commandRecord('acknowledge', { asset: 'blade', rule: 'loud' })]);
    await site.alarmed('blade loud unacknowledged', 'blade loud acknowledged');
    await worker.stop();
    await site.expire('main');

    await site.publish('tower', { breaks: true });
    const backlogs = await withCluster(site, (cluster) => measureBacklogs(cluster, []));
    expect(backlogs.filter(({ topic }) => topic === 'events')).toMatchObject([{ stage: 'main', lag: 12 }]);
    await site.run(topology);
    await site.counted('counted');
    await site.alarmed('blade loud unacknowledged', 'blade loud acknowledged', 'tower loud unacknowledged');
  });

  test('a partition that has been idle since the upgrade from 0.1.0 keeps its exact position', async () => {
    const site = await changingSite();
    const [groupId, topic] = [`${site.namespace}.main`, `${site.namespace}.events`];
    await site.publish('blade');
    await countAsRelease(site);
    await site.admin.setOffsets({ groupId, topic, partitions: [{ partition: 0, offset: '11' }] });
    const worker = await site.run(COUNTING);
    await worker.says(/Stage main is running/);
    await worker.stop();
    await site.expire('main');

    const next = await site.run(COUNTING);
    await eventually(async () =>
      expect(await site.admin.fetchOffsets({ groupId, topics: [topic] })).toMatchObject([
        { partitions: [{ offset: '11' }] },
      ]),
    );
    await site.publish('blade');
    await site.counted('counted');
    expect(next.output()).not.toContain('warning');
  });

  test('a namespace of 0.1.0 goes on from the time of its last commit', async () => {
    const site = await changingSite();
    await site.publish('blade');
    await countAsRelease(site);
    await site.publish('blade');

    const worker = await site.run(COUNTING);
    await site.counted('counted');
    expect(worker.output()).toMatch(/warning: Kafka has expired the offsets .* stage main/);
  });
});

describeOnKafka('a topic that was deleted and made again', () => {
  test('is read from its start, by an operator that was added far into the old one too', async () => {
    const site = await changingSite();
    const topology = { ...COUNTING, added: counter('main', 'later') };
    for (const asset of ['blade', 'tower', 'hub']) await site.publish(asset);
    let worker = await site.run(COUNTING);
    await site.counted('counted');
    await worker.stop();
    await (await site.run(topology)).stop();

    await site.admin.deleteTopics({ topics: [`${site.namespace}.events`] });
    await eventually(async () =>
      expect(await site.admin.listTopics()).not.toContain(`${site.namespace}.events`),
    );
    for (const asset of ['blade', 'tower']) {
      worker = await site.run(topology);
      await site.publish(asset);
      await site.counted('counted');
      await site.counted('later', 31);
      await worker.stop();
    }
  });
});

/** A namespace of one partition whose topology a test changes, with small topologies that show any record lost or doubled. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { withCluster } from '../../src/runtime/kafka/cluster.ts';
import { Publisher } from '../../src/runtime/kafka/publisher.ts';
import { dataTopic, ensureTopics } from '../../src/runtime/kafka/topics.ts';
import { scratchFolder } from './command-line.ts';
import { eventRecord } from './events.ts';
import { eventually, newNamespace, opened } from './kafka.ts';

/** Passes events on with their number, by its own count, as `load`. */
const COUNTER = `
export default {
  description: 'Counts events.',
  reads: 'event',
  writes: 'event',
  settings: { safeParse: () => ({ success: true, data: {} }) },
  stateVersion: 1,
  process: (records, { state }) =>
    records.filter(({ kind }) => kind === 'event').map((event) => {
      state.set('count', (state.get('count') ?? 0) + 1);
      return { ...event, load: state.get('count') };
    }),
};`;

export function counter(stage, writes, reads = 'events') {
  return { operator: './counter.mjs', stage, reads, writes };
}

export function loudHit(stage, reads = 'events') {
  return { operator: 'rule', watch: 'loud-hit', stage, reads, offDelaySeconds: 0 };
}

export async function changingSite() {
  const space = newNamespace();
  const folder = scratchFolder();
  writeFileSync(join(folder, 'counter.mjs'), COUNTER);
  await withCluster(space, (cluster) => ensureTopics(cluster, [dataTopic('event')], 1));
  const admin = await opened(space.kafkajs.admin());
  let topologies = 0;
  let sent = 0;

  const send = (topic, records) =>
    withCluster(space, async (cluster) => {
      const publisher = await Publisher.open(cluster, 1);
      for (const record of records) await publisher.send(topic, record);
      await publisher.flush();
      await publisher.close();
    });
  const data = async (topic) => (await space.allRecords(topic)).filter(({ kind }) => kind !== 'command');

  return {
    ...space,
    admin,
    send,
    data,
    run(topology, ...args) {
      const path = join(folder, `topology-${topologies++}.yaml`);
      writeFileSync(path, JSON.stringify(topology.operators ? topology : { operators: topology }));
      return space.startWorker('--topology', path, '--metrics', 0, ...args);
    },
    /** Ten ordinary hits on an asset, and then a break if it is asked for. The run ends, so that nothing is held back. */
    publish(asset, { breaks = false } = {}) {
      const runId = `run-${sent}`;
      const events = Array.from({ length: breaks ? 11 : 10 }, (_, at) =>
        eventRecord({ asset, runId, timeUs: ++sent * 1e6, eventId: `e${sent}`, saturated: at === 10 }),
      );
      return send('events', [...events, { kind: 'end', asset, sensor: '1', runId, timeUs: sent * 1e6 }]);
    },
    /** Waits until a counter has had the last event, and checks that it had each from `first` on once. */
    async counted(topic, first = 1) {
      await eventually(async () => expect((await data(topic)).at(-1)?.eventId).toBe(`e${sent}`));
      expect((await data(topic)).map(({ eventId, load }) => `${eventId} ${load}`)).toEqual(
        Array.from({ length: sent - first + 1 }, (_, at) => `e${first + at} ${at + 1}`),
      );
    },
    /** Waits for the last of these changes of alarms, and checks that there were no others. */
    async alarmed(...expected) {
      const changes = async () =>
        (await data('alarms')).map(({ asset, rule, state }) => `${asset} ${rule} ${state}`);
      await eventually(async () => expect(await changes()).toContain(expected.at(-1)));
      expect((await changes()).sort()).toEqual(expected.sort());
    },
    /** As Kafka does when a group has had no member for a week. */
    expire: (...stages) => admin.deleteGroups(stages.map((stage) => `${space.namespace}.${stage}`)),
  };
}

import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, vi } from 'vitest';
import { withCluster } from '../../../src/runtime/kafka/cluster.ts';
import { Membership } from '../../../src/runtime/kafka/membership.ts';
import { ensureTopics } from '../../../src/runtime/kafka/topics.ts';
import { describeOnKafka, eventually, newNamespace } from '../../support/kafka.ts';

describeOnKafka('a member of a group', () => {
  it('hears of a rebalance that is under way before it closes its client', async () => {
    const space = newNamespace();
    const admin = space.kafkajs.admin();
    await withCluster(space, async (cluster) => {
      const group = cluster.named('signal');
      const stateOfGroup = async () => (await admin.describeGroups([group])).groups[0].state;
      await ensureTopics(cluster, []);
      const member = await Membership.join(cluster, group, [cluster.named('waveforms')]);
      await eventually(async () => expect(await stateOfGroup()).toBe('Stable'));
      await sleep(200);

      const heard = vi.fn();
      const disconnect = vi.spyOn(member.fetcher.consumer.on('rebalance', heard), 'disconnect');
      await member.leave();
      // An answer during the close could reach a client that is gone.
      expect(heard).toHaveBeenCalledBefore(disconnect);
      await eventually(async () => expect(await stateOfGroup()).not.toBe('Stable'));
    }).finally(() => admin.disconnect());
  });
});

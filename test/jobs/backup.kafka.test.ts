import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readCheckpoint } from '../../src/gateway/kafka/checkpoint.ts';
import { withCluster } from '../../src/runtime/kafka/cluster.ts';
import { RESTORE_DONE } from '../../src/runtime/kafka/own-topics.ts';
import { deleteTopics } from '../../src/runtime/kafka/topics.ts';
import { crackle, scratchFolder, tryCrackle } from '../support/command-line.ts';
import { describeOnKafka, eventually, newNamespace } from '../support/kafka.ts';
import { saveCoupon } from '../support/rule-inputs.ts';

const QUIET = Array(20).fill(100);
const BREAK = 20_000;

async function startGateway(space, data) {
  const gateway = space.start('gateway', '--dashboard', 0, '--metrics', 0, '--data', data);
  const [, url] = await gateway.says(/Dashboard: (\S+)[\s\S]*serves the namespace/);
  return { ...gateway, summary: async () => (await fetch(`${url}/api/v1/summary`)).json() };
}

async function publish(space, asset, peaks, startS) {
  const path = join(scratchFolder(), `${asset}.npz`);
  await saveCoupon(path, peaks, startS);
  await space.publish(path);
}

const loudHits = async (space) =>
  (await space.exported('alarms'))
    .filter(({ rule }) => rule === 'loud-hit')
    .map(({ asset, change }) => `${asset} ${change}`);

describeOnKafka('backup and restore', () => {
  test('move a site with its baselines, alarms, unread input and history, and skip nothing new', async () => {
    const [old, moved] = [newNamespace(), newNamespace()];
    const [oldData, newData, out] = [scratchFolder(), scratchFolder(), scratchFolder()];
    const worker = await old.startWorker('--partitions', 1);
    const gateway = await startGateway(old, oldData);
    await publish(old, 'hub', QUIET, 1000);
    await publish(old, 'tower', QUIET, 1000);
    await publish(old, 'blade', [...QUIET, BREAK], 1000);
    await eventually(async () => expect(await gateway.summary()).toMatchObject({ events: 61 }));
    await eventually(async () => expect(await loudHits(old)).toEqual(['blade raised']));
    await worker.stop();
    await publish(old, 'hub', [BREAK], 2000);
    await crackle('backup', '--data', oldData, '--out', out, ...old.flags);
    await gateway.stop();

    const restore = (backup, data = newData) => tryCrackle('restore', backup, '--data', data, ...moved.flags);
    const bytes = readFileSync(join(out, readdirSync(out)[0]));
    const damaged = join(scratchFolder(), 'damaged');
    const middle = bytes.length >> 1;
    for (const faulty of [bytes.subarray(0, -30), bytes.with(middle, bytes[middle] ^ 1)]) {
      writeFileSync(damaged, faulty);
      expect((await restore(damaged)).stderr).toContain('is damaged');
    }
    expect((await restore(out, oldData)).stderr).toContain(`${oldData} is not empty`);
    expect(await restore(out)).toMatchObject({ code: 0 });
    expect((await restore(out, scratchFolder())).stderr).toContain(`${moved.namespace} is not empty`);

    // As a kill just before its end would have left it.
    await withCluster(moved, (cluster) => deleteTopics(cluster, [RESTORE_DONE]));
    writeFileSync(join(newData, 'unfinished-restore'), '');
    expect((await tryCrackle('run', ...moved.flags)).stderr).toContain('has not finished');
    expect(await restore(out)).toMatchObject({ code: 0 });

    await moved.startWorker();
    const successor = await startGateway(moved, newData);
    // One hit is enough only for a rule that has kept its baseline.
    await publish(moved, 'tower', [BREAK], 3000);
    await eventually(async () => expect(await successor.summary()).toMatchObject({ events: 63 }));
    await crackle('alarms', 'acknowledge', 'blade', 'loud-hit', ...moved.flags);
    await eventually(async () =>
      expect(await loudHits(moved)).toEqual([
        'blade raised',
        'hub raised',
        'tower raised',
        'blade acknowledged',
      ]),
    );
    expect(await moved.exported('events')).toHaveLength(63);
    const slotsOf = async (space) => (await withCluster(space, readCheckpoint)).slots.blocks;
    expect(await slotsOf(moved)).toEqual(await slotsOf(old));
  });
});

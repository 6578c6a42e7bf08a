import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { lockFolder } from '../../src/runtime/kafka/folder-lock.ts';
import { startCrackle } from '../support/background.ts';
import { crackle, scratchFolder, tryCrackle } from '../support/command-line.ts';
import { eventually, HAS_JARS, newNamespace } from '../support/kafka.ts';

async function startBroker(data) {
  const broker = startCrackle('broker', '--port', 0, '--data', data);
  onTestFinished(() => broker.stop('SIGKILL'));
  const [, address, port] = await broker.says(/ready on (127\.0\.0\.1:(\d+))/);
  return { ...broker, address, port };
}

async function knock(port) {
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect');
  socket.destroy();
}

describe.skipIf(!HAS_JARS)('crackle broker', () => {
  test('keeps its topics between runs, guards its port and folder, and never leaves Kafka running', async () => {
    const data = join(scratchFolder(), 'Prüfstand 1');
    const hits = join(scratchFolder(), 'hits.npz');
    await crackle('simulate', '--out', hits, '--duration', 1);
    const first = await startBroker(data);
    const space = newNamespace(first.address);
    await space.publish(hits);
    const published = await space.exported('waveforms');

    expect((await tryCrackle('broker', '--port', first.port, '--data', scratchFolder())).stderr).toMatch(
      /is taken/,
    );
    expect((await tryCrackle('broker', '--port', 0, '--data', data)).stderr).toMatch(
      /Another broker is using/,
    );
    expect(await first.stop('SIGINT')).toBe(0);
    await expect(knock(first.port)).rejects.toThrow(/ECONNREFUSED/);

    const second = await startBroker(data);
    expect(await newNamespace(second.address, space.namespace).exported('waveforms')).toEqual(published);
    await second.stop('SIGKILL');
    await eventually(async () => (await lockFolder(data)).close());
    await expect(knock(second.port)).rejects.toThrow(/ECONNREFUSED/);
  });
});

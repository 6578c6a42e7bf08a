import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AttributeIds, OPCUACertificateManager, OPCUAClient } from 'node-opcua';
import { expect, it, onTestFinished, vi } from 'vitest';
import { packageFile } from '../../src/package-files.ts';
import { startCrackle } from '../support/background.ts';
import { crackle, scratchFolder } from '../support/command-line.ts';
import { blocksOf, commandsOf } from '../support/guide.ts';
import { describeOnKafka, eventually, newNamespace } from '../support/kafka.ts';

const PAGE = 'guides/turbine.md';

describeOnKafka('the guide to one turbine', () => {
  it('brings a watched folder to the OPC UA nodes that it names', async () => {
    const folder = scratchFolder();
    vi.stubEnv('XDG_CACHE_HOME', folder);
    const [hub, site] = [join(folder, 'hub-07'), join(folder, 'site.yaml')];
    mkdirSync(hub);
    writeFileSync(site, blocksOf(PAGE, 'yaml')[0]);
    const { brokers, namespace } = newNamespace();
    const [, ...commands] = commandsOf(PAGE, {
      'hub-07': hub,
      'site.yaml': site,
      '127.0.0.1:9092': [brokers, '--namespace', namespace, '--partitions', '1'],
      4840: ['0', '--dashboard', '0', '--metrics', '0'],
    });
    const programs = commands.map((command) => startCrackle(...command));
    onTestFinished(() => Promise.all(programs.map((program) => program.stop('SIGKILL'))));

    const [, url] = await programs[2].says(/OPC UA: (opc\S+)/);
    const client = OPCUAClient.create({
      endpointMustExist: false,
      clientCertificateManager: new OPCUACertificateManager({ rootFolder: join(folder, 'client') }),
    });
    await client.withSessionAsync(url, async (session) => {
      const nodes = readFileSync(packageFile(`docs/${PAGE}`), 'utf8').match(/ns=2;[^`]+/g) ?? [];
      const values = async () =>
        (await session.read(nodes.map((nodeId) => ({ nodeId, attributeId: AttributeIds.Value })))).map(
          ({ value }) => value.value,
        );
      await eventually(async () => expect((await values()).slice(0, 2)).toEqual(['waiting', 1]));
      const recording = join(folder, 'recording.wav');
      await crackle('simulate', '--out', recording, '--duration', 2, '--no-failure');
      const daq = setInterval(() => copyFileSync(recording, join(hub, `${Date.now()}.wav`)), 3000);
      onTestFinished(() => clearInterval(daq));
      await eventually(async () => {
        const [quality, , eventRate] = await values();
        expect([quality, eventRate > 100]).toEqual(['good', true]);
      });
    });
  });
});

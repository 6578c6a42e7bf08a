import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageFile } from '../../../src/package-files.ts';
import { freePort } from '../../../src/runtime/kafka/local-broker.ts';
import { scratchFolder } from '../../support/command-line.ts';

const CLIENT = 'node_modules/@confluentinc/kafka-javascript';
const BINARY = `${CLIENT}/build/Release/confluent-kafka-javascript.node`;

/** An install whose client has the mended source, nothing to compile it with, and one word changed in a binary. */
function installWith(file, word, other) {
  const root = scratchFolder();
  const ours = ['package.json', 'dist', 'schemas', 'topologies', 'infra'];
  const clients = [
    'package.json',
    'librdkafka.js',
    'lib',
    'src',
    'build/deps/librdkafka.so.1',
    'build/deps/librdkafka++.so.1',
  ];
  for (const path of [...ours, BINARY, ...clients.map((name) => `${CLIENT}/${name}`)])
    cpSync(packageFile(path), join(root, path), { recursive: true });
  mkdirSync(join(root, 'bin'));
  writeFileSync(join(root, 'bin/npm'), '#!/bin/sh\nrm -rf build; exit 1\n', { mode: 0o755 });
  for (const name of readdirSync(packageFile('node_modules')).filter((name) => name !== '@confluentinc'))
    symlinkSync(packageFile(`node_modules/${name}`), join(root, 'node_modules', name));
  writeFileSync(join(root, file), readFileSync(join(root, file), 'latin1').replaceAll(word, other), 'latin1');

  const env = { ...process.env, PATH: `${root}/bin:${process.env.PATH}` };
  const run = (program, ...args) =>
    spawnSync(program, args, { cwd: root, env, encoding: 'utf8', timeout: 60_000 });
  return {
    build: () => run('sh', 'infra/kafka/build-client.sh'),
    crackle: async (...args) =>
      run(process.execPath, 'dist/cli/main.js', ...args, '--brokers', `127.0.0.1:${await freePort()}`),
  };
}

const FAILED_COMPILE = {
  status: 1,
  stdout: expect.stringMatching(/^Compiling/),
  stderr: expect.stringMatching(/libzstd-dev/),
};
const refusal = (fault) => ({
  status: 1,
  stderr: expect.stringMatching(`^error: Kafka's native client ${fault}.*build-client.sh\n$`),
});

test('a binary without the mend runs no worker, and every build tries again to replace it', async () => {
  const install = installWith(BINARY, 'crackle_frees', 'xxxxxxx_xxxxx');
  expect([install.build(), install.build()]).toMatchObject([FAILED_COMPILE, FAILED_COMPILE]);
  expect(await install.crackle('run')).toMatchObject(refusal('leaks memory'));
});

test('a binary without zstd is not used, and is compiled again', async () => {
  const install = installWith(`${CLIENT}/build/deps/librdkafka.so.1`, 'zstd\0', 'xxxx\0');
  expect(await install.crackle('export', 'events', '--out', 'events.csv')).toMatchObject(
    refusal('was built without zstd'),
  );
  expect(install.build()).toMatchObject(FAILED_COMPILE);
});

test('a good binary is left as it is', () => {
  expect(installWith(BINARY, '', '').build()).toMatchObject({ status: 0, stdout: '' });
});

test('the mended binary frees the offsets of a transaction', () => {
  // The offsets are copied before the client finds that it is not connected. The published one keeps 128 MB of these.
  const program = `
    const { Producer, KafkaConsumer } = require(${JSON.stringify(packageFile(`${CLIENT}/lib/rdkafka`))});
    const [producer, consumer] = [new Producer({}).getClient(), new KafkaConsumer({}).getClient()];
    const offsets = Array.from({ length: 1000 }, (_, partition) => ({ topic: 'a'.repeat(1000), partition, offset: 1 }));
    const send = async (times) => {
      while (times--) await new Promise((done) => producer.sendOffsetsToTransaction(offsets, consumer, 0, done));
      return process.memoryUsage.rss();
    };
    send(20).then(async (before) => console.log(String((await send(120)) - before)));`;
  expect(Number(execFileSync(process.execPath, ['-e', program], { encoding: 'utf8' }))).toBeLessThan(40e6);
});

import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CompressionTypes, ConfigResourceTypes } from 'kafkajs';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { CHECKPOINTS, checkpointMessage, readCheckpoint } from '../../../src/gateway/kafka/checkpoint.ts';
import { LEASE_TOPIC, Lease } from '../../../src/gateway/kafka/lease.ts';
import { Writer } from '../../../src/gateway/kafka/writer.ts';
import { packageFile } from '../../../src/package-files.ts';
import { isData } from '../../../src/records/stream.ts';
import { silent } from '../../../src/reporter.ts';
import { encodeRecord } from '../../../src/runtime/codec.ts';
import { kafkaJars } from '../../../src/runtime/kafka/broker-jars.ts';
import { withCluster } from '../../../src/runtime/kafka/cluster.ts';
import { startKafka } from '../../../src/runtime/kafka/kafka-process.ts';
import { freePort } from '../../../src/runtime/kafka/local-broker.ts';
import { MessageLimit } from '../../../src/runtime/kafka/message-limit.ts';
import { Publisher } from '../../../src/runtime/kafka/publisher.ts';
import { committedRanges, readRanges } from '../../../src/runtime/kafka/read-topic.ts';
import { dataTopic, ensureTopics } from '../../../src/runtime/kafka/topics.ts';
import { Transactions } from '../../../src/runtime/kafka/transactions.ts';
import { crackle, readJsonLines, scratchFolder, tryCrackle } from '../../support/command-line.ts';
import { collect } from '../../support/drive.ts';
import { eventually, HAS_JARS, newNamespace, opened } from '../../support/kafka.ts';
import { readInput, saveNpz } from '../../support/recordings.ts';
import { differences } from '../../support/same-records.ts';
import { startTokenEndpoint } from '../../support/token-endpoint.ts';

const MIB = 2 ** 20;
const NOTES = { name: 'notes', keeps: 'latest' } as const;
const noteOf = (bytes) => ({ kind: 'changelog', version: 1, state: randomBytes(bytes) }) as const;

describe.skipIf(!HAS_JARS)('a managed cluster', () => {
  const folder = scratchFolder();
  const file = (name) => join(folder, name);
  let plain: string;
  let oauth: string;
  let tokens: Awaited<ReturnType<typeof startTokenEndpoint>>;
  let hits: Awaited<ReturnType<typeof readInput>>['waveforms'];

  beforeAll(async () => {
    const jars = join(await kafkaJars(silent), '*');
    execFileSync('javac', [
      '-proc:none',
      '-cp',
      jars,
      '-d',
      folder,
      packageFile('test/support/ManagedPolicy.java'),
    ]);
    const certificate = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=broker';
    const names = '-addext subjectAltName=IP:127.0.0.1 -keyout broker.key -out broker.pem';
    execFileSync('openssl', `${certificate} ${names}`.split(' '), { cwd: folder, stdio: 'pipe' });
    writeFileSync(
      file('store.pem'),
      `${readFileSync(file('broker.key'))}${readFileSync(file('broker.pem'))}`,
    );

    tokens = await startTokenEndpoint(4);
    const controller = `127.0.0.1:${await freePort()}`;
    [plain, oauth] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
    const settings = {
      listeners: `PLAINTEXT://${plain},SASL_SSL://${oauth},CONTROLLER://${controller}`,
      'controller.quorum.voters': `1@${controller}`,
      'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT',
      'create.topic.policy.class.name': 'ManagedPolicy',
      'message.max.bytes': 1_048_588,
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.location': file('store.pem'),
      'sasl.enabled.mechanisms': 'OAUTHBEARER',
      'sasl.oauthbearer.jwks.endpoint.url': `${tokens.url}/keys`,
      'sasl.oauthbearer.expected.audience': 'plant',
      'sasl.oauthbearer.clock.skew.seconds': 1,
      // With this the broker ends a connection whose token has expired.
      'connections.max.reauth.ms': 3_600_000,
      'listener.name.sasl_ssl.oauthbearer.sasl.jaas.config':
        'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required;',
      'listener.name.sasl_ssl.oauthbearer.sasl.server.callback.handler.class':
        'org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler',
    };
    vi.stubEnv('JAVA_TOOL_OPTIONS', `-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${tokens.url}/keys`);
    const clusterId = randomBytes(16).toString('base64url');
    const broker = await startKafka(
      { folder: file('broker'), clusterId, settings, classPath: [folder] },
      silent,
    );
    vi.unstubAllEnvs();
    await crackle('simulate', '--out', file('hits.npz'), '--duration', 1);
    ({ waveforms: hits } = await readInput(file('hits.npz')));
    return () => Promise.all([broker.stop('SIGKILL'), tokens.stop()]);
  });

  const raw = { 'cleanup.policy': 'delete', 'retention.ms': '86400000', 'retention.bytes': '4294967296' };
  const tuned = { 'max.message.bytes': `${8 * MIB}`, 'min.insync.replicas': '1' };
  test.each([
    [
      'confluent',
      { ...tuned, 'segment.bytes': `${256 * MIB}`, 'segment.ms': '3600000' },
      { ...tuned, 'segment.bytes': `${50 * MIB}` },
    ],
    ['serverless', { 'max.message.bytes': `${8 * MIB}` }, { 'max.message.bytes': `${8 * MIB}` }],
    ['terse', {}, {}],
  ])(
    'with the policy "%s" gets topics that give up only what they must',
    async (provider, ofRaw, ofCompacted) => {
      const space = newNamespace(plain, `${provider}-settings`);
      await withCluster(space, (cluster) => ensureTopics(cluster, [NOTES], 1));
      const admin = await opened(space.kafkajs.admin());
      const settingsOf = async (topic) => {
        const resource = { type: ConfigResourceTypes.TOPIC, name: `${space.namespace}.${topic}` };
        const [{ configEntries }] = (await admin.describeConfigs({ resources: [resource] })).resources;
        const own = configEntries.filter(({ configSource }) => configSource === 1);
        return Object.fromEntries(own.map(({ configName, configValue }) => [configName, configValue]));
      };
      const dated = { 'message.timestamp.type': 'LogAppendTime' };
      expect(await settingsOf('waveforms')).toEqual({ ...dated, ...raw, ...ofRaw });
      expect(await settingsOf('notes')).toEqual({ ...dated, 'cleanup.policy': 'compact', ...ofCompacted });
    },
  );

  test('that would keep records for less time gets no topic', async () => {
    const space = newNamespace(plain, 'forgetful');
    await expect(withCluster(space, (cluster) => ensureTopics(cluster, []))).rejects.toThrow(
      /forgetful.waveforms: retention.ms may not be 86400000.*Create it yourself/,
    );
  });

  test('loses no part of a triggered record over its cap, held as state by one worker and ended by another', async () => {
    const samples = Int16Array.from(
      { length: 5 * MIB },
      (_, n) => 9000 * Math.sin(n) * Math.exp(-n / 2000) + (n % 7),
    );
    const columns = { sample_rate_hz: 1e7, volts_per_count: 1e-6, time_s: [0] };
    const long = await saveNpz(file('long.npz'), [samples], columns);
    await crackle('run', '--input', long, '--out', file('run'));
    const { records } = await readInput(long);

    const space = newNamespace(plain, 'serverless-long');
    const send = (some) =>
      withCluster(space, async (cluster) => {
        const publisher = await Publisher.open(cluster, await ensureTopics(cluster, [], 1));
        for (const record of some) await publisher.send('waveforms', record);
        await publisher.flush().finally(() => publisher.close());
      });
    const lastPart = records.findLastIndex(isData);
    await send(records.slice(0, lastPart));
    const first = await space.startWorker('--stage', 'signal');
    await eventually(async () => {
      const saved = await space.allRecords('changelog.signal');
      expect(Math.max(...saved.map(({ state }) => state.length))).toBeGreaterThan(9 * MIB);
    });
    expect(await first.stop()).toBe(0);

    await send(records.slice(lastPart));
    const second = await space.startWorker('--stage', 'signal');
    expect(differences(await space.atLeast('events', 1), readJsonLines(file('run/events.jsonl')))).toEqual(
      [],
    );
    const [event] = (await space.allRecords('events')).filter(isData);
    expect(event.signal.samples.equals(Buffer.from(samples.buffer))).toBe(true);
    expect(await space.exported('dead-letters')).toEqual([]);
    expect(first.output() + second.output()).not.toContain('starts again');
  });

  test.each([
    ['terse', [1000, 3 * MIB, 1000, MIB, 1000]],
    ['confluent', [9 * MIB, 1000]],
    ['open', [17 * MIB, 1000]],
  ])('with the policy "%s" takes records of %j bytes once each, and in order', async (provider, sizes) => {
    const space = newNamespace(plain, `${provider}-sizes`);
    const notes = sizes.map(noteOf);
    await withCluster(space, async (cluster) => {
      await ensureTopics(cluster, [NOTES], 1);
      const publisher = await Publisher.open(cluster, 1);
      for (const [n, note] of notes.entries()) await publisher.write('notes', 0, `${n}`, note);
      await publisher.flush().finally(() => publisher.close());

      const transactions = await Transactions.open(
        cluster,
        space.namespace,
        60_000,
        new AbortController().signal,
      );
      const place = { topic: cluster.named('notes'), partition: 0 };
      await transactions
        .commit(notes.map((note, n) => ({ ...place, key: `${n}`, value: encodeRecord(note) })))
        .finally(() => transactions.close());
    });
    const isSame = ({ state }, n) => state.equals(notes[n % notes.length].state);
    await eventually(async () =>
      expect((await space.allRecords('notes')).map(isSame)).toEqual([...notes, ...notes].map(() => true)),
    );
  });

  test('gives a whole record to a reader that starts between its fragments, and none for a write that broke off', async () => {
    const space = newNamespace(plain, 'terse-between');
    await withCluster(space, async (cluster) => {
      await ensureTopics(cluster, [NOTES], 1);
      const limit = new MessageLimit();
      limit.lowerBelow(MIB);
      const [value, broken] = [encodeRecord(noteOf(MIB)), encodeRecord(noteOf(MIB))];
      const [start, ...rest] = limit.fit({ key: 'large', value });
      const others = Array(50).fill({ key: 'small', value: encodeRecord(noteOf(1)) });
      const producer = await opened(space.kafkajs.producer());
      const topic = cluster.named('notes');
      for (const messages of [limit.fit({ key: 'broken', value: broken }).slice(0, 1), [start], others, rest])
        await producer.send({ topic, messages });

      const [range] = await committedRanges(cluster, 'notes');
      for (const [from, small] of [
        [0, 50],
        [42, 10],
      ]) {
        const read = (await collect(readRanges(cluster, [{ ...range, start: from }]))).flat();
        expect(read.map(({ key }) => `${key}`)).toEqual([...Array(small).fill('small'), 'large']);
        expect(read.at(-1).value.equals(value)).toBe(true);
      }
    });
  });

  test("keeps a gateway's checkpoint over its cap, also if the next one breaks off", async () => {
    const space = newNamespace(plain, 'terse-gateway');
    await withCluster(space, async (cluster) => {
      await ensureTopics(cluster, [CHECKPOINTS, LEASE_TOPIC], 1);
      const empty = await readCheckpoint(cluster);
      const large = { ...empty, offsets: new Map([[randomBytes(1.5 * MIB).toString('hex'), 1]]) };
      const writer = await Writer.open(cluster);
      onTestFinished(() => writer.close());
      const lease = await Lease.take(cluster, 'folder', silent, () => false);
      for (const checkpoint of [empty, large, { ...large, sparkplugSessions: 2 }])
        await lease.write([checkpointMessage(cluster, checkpoint)]);
      await lease.release();
      const fragment = {
        kind: 'fragment',
        recordId: 'broken',
        index: 0,
        count: 2,
        bytes: Buffer.alloc(1),
      } as const;
      await writer.write(CHECKPOINTS.name, 0, 'broken', encodeRecord(fragment));
      expect((await readCheckpoint(cluster)).sparkplugSessions).toBe(2);
    });
  });

  test('with a damaged batch has its readers say where, and the other partitions go on', async () => {
    const space = newNamespace(plain, 'damaged');
    await withCluster(space, (cluster) => ensureTopics(cluster, [dataTopic('event')], 2));
    const producer = await opened(space.kafkajs.producer());
    const send = (partition, some) =>
      producer.send({
        topic: 'damaged.waveforms',
        compression: CompressionTypes.GZIP,
        messages: some.map((hit) => ({
          partition,
          value: encodeRecord({ ...hit, asset: `blade-${partition}` }),
        })),
      });
    await send(0, hits);
    await send(1, hits.slice(0, 1));
    const segment = file(`broker/kafka-topics/damaged.waveforms-1/${'0'.repeat(20)}.log`);
    const soundBytes = readFileSync(segment).length;
    await send(1, hits.slice(1, 2));
    await send(1, hits.slice(2));
    writeFileSync(segment, readFileSync(segment).fill(0, soundBytes + 100, soundBytes + 200), { flag: 'r+' });

    const worker = await space.startWorker('--stage', 'signal');
    const where = 'cannot read damaged.waveforms partition 1 at offset 1 \\(.*compress';
    const exported = tryCrackle('export', 'waveforms', '--out', file('damaged.avro'), ...space.flags);
    await worker.says(new RegExp(`(warning: .*${where}[^]*){2}`));
    expect(await exported).toMatchObject({ code: 1, stderr: expect.stringMatching(`^error: .*${where}`) });
    const assets = (await space.exported('events')).map(({ asset }) => asset).sort();
    expect(assets).toEqual([...hits.map(() => 'blade-0'), 'blade-1']);
  });

  function logIn(changes = {}) {
    onTestFinished(() => vi.unstubAllEnvs());
    const variables = {
      CA_FILE: file('broker.pem'),
      USERNAME: tokens.client.id,
      PASSWORD: tokens.client.secret,
      TOKEN_URL: `${tokens.url}/token`,
      TOKEN_SCOPE: 'plant',
      TOKEN_EXTENSIONS: 'logicalCluster=lkc-1,identityPoolId=pool-1',
      TLS: '',
      ...changes,
    };
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(`CRACKLE_KAFKA_${name}`, value);
  }

  test('serves a worker by OAUTHBEARER past the end of its token and an outage of the endpoint', async () => {
    logIn();
    const space = newNamespace(oauth, 'serverless-oauth');
    const worker = await space.startWorker('--stage', 'signal');
    await worker.says(/Stage signal is running/);
    tokens.isDown = true;
    await eventually(() => expect(tokens.turnedAway).toBeGreaterThan(0));
    tokens.isDown = false;
    const before = tokens.issued.length;
    await eventually(() => expect(tokens.issued.length).toBeGreaterThan(before));
    await space.publish(file('hits.npz'));
    expect(await space.atLeast('events', hits.length)).toHaveLength(hits.length);
    expect(await worker.stop()).toBe(0);
    for (const secret of [tokens.client.secret, ...tokens.issued])
      expect(worker.output()).not.toContain(secret);
  });

  test('is not joined without a good token, and each refusal says why', async () => {
    const attempts = [
      [{ PASSWORD: 'wrong' }, 'gave no token \\(status 401\\)'],
      [{ TOKEN_URL: `http://127.0.0.1:${await freePort()}/token` }, 'does not answer'],
      [{ TOKEN_SCOPE: 'office' }, 'refused the login'],
      [{ TOKEN_URL: tokens.url.replace('http', 'ftp') }, 'Only loopback may use http'],
      [{ TLS: 'false', CA_FILE: '' }, 'token in the clear'],
    ];
    const results = attempts.map(([changes]) => {
      logIn(changes);
      return tryCrackle('run', '--brokers', oauth, '--metrics', 0);
    });
    expect(await Promise.all(results)).toEqual(
      attempts.map(([, cause]) => ({
        code: 1,
        stdout: '',
        stderr: expect.stringMatching(`^error: .*${cause}.*\n$`),
      })),
    );
  });
});

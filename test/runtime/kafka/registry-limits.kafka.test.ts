import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { avroType } from '../../../src/records/avro-types.ts';
import { isClientError } from '../../../src/runtime/kafka/client.ts';
import { withCluster } from '../../../src/runtime/kafka/cluster.ts';
import { SchemaRegistry } from '../../../src/runtime/kafka/schema-registry.ts';
import { ensureTopics } from '../../../src/runtime/kafka/topics.ts';
import { describeOnKafka, newNamespace, opened } from '../../support/kafka.ts';

const THEIR_ID = 1000;

/** A registry that answers 429 where `isOverLimit` says so. Gives the times of its requests. */
async function startRegistry(isOverLimit, headers = {}) {
  const timesMs = [];
  const server = createServer(({ url }, response) => {
    timesMs.push(performance.now());
    if (isOverLimit(url, timesMs.length)) return response.writeHead(429, headers).end('Too many requests');
    response.end(
      JSON.stringify({ id: timesMs.length, schema: JSON.stringify(avroType('changelog').schema()) }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('CRACKLE_REGISTRY_URL', `http://127.0.0.1:${server.address().port}`);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close();
  });
  return timesMs;
}

describeOnKafka('a schema registry with a limit on requests', () => {
  test('is asked again, at the start and for the schema of a message', async () => {
    let lookUps = 0;
    await startRegistry((url, count) => count === 2 || (url === `/schemas/ids/${THEIR_ID}` && ++lookUps < 3));
    const space = newNamespace();
    await withCluster(space, (cluster) => ensureTopics(cluster, [], 1));
    const record = { kind: 'changelog', version: 7, state: Buffer.from('state') };
    const value = Buffer.concat([Buffer.alloc(5), avroType('changelog').toBuffer(record)]);
    value.writeUInt32BE(THEIR_ID, 1);
    const producer = await opened(space.kafkajs.producer());
    await producer.send({ topic: `${space.namespace}.waveforms`, messages: [{ value }] });
    expect(await space.allRecords('waveforms')).toMatchObject([record]);
    expect(lookUps).toBe(3);
  });

  test('is left alone for as long as it asks', async () => {
    const timesMs = await startRegistry((_, count) => count === 1, { 'retry-after': '1' });
    await SchemaRegistry.open({ limitMs: 30_000 });
    expect(timesMs[1] - timesMs[0]).toBeGreaterThan(1000);
  });

  test('counts as away if it never relents, which a live publisher waits out', async () => {
    await startRegistry(() => true);
    const error = await SchemaRegistry.open({ limitMs: 300 }).catch((error) => error);
    expect([error.message, isClientError(error.cause)]).toEqual([expect.stringMatching(/status 429/), true]);
  });
});

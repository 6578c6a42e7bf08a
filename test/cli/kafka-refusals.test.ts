import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { silent } from '../../src/reporter.ts';
import { kafkaJars } from '../../src/runtime/kafka/broker-jars.ts';
import { freePort } from '../../src/runtime/kafka/local-broker.ts';
import { scratchFolder, tryCrackle } from '../support/command-line.ts';
import { saveNpz } from '../support/recordings.ts';

const oneLine = (pattern) => ({
  code: 1,
  stdout: '',
  stderr: expect.stringMatching(`^error: .*${pattern}.*\n$`),
});

afterEach(() => vi.unstubAllEnvs());

test('an unreachable broker gives one message', async () => {
  const brokers = ['--brokers', `127.0.0.1:${await freePort()}`];
  const hits = await saveNpz(join(scratchFolder(), 'hits.npz'), [new Int16Array(64)], {
    sample_rate_hz: 1e6,
    volts_per_count: 1e-6,
    time_s: [0],
  });
  const results = await Promise.all([
    tryCrackle('run', ...brokers),
    tryCrackle('publish', hits, ...brokers),
    tryCrackle('export', 'events', '--out', join(scratchFolder(), 'events.csv'), ...brokers),
  ]);
  expect(results).toEqual(Array(3).fill(oneLine(`Cannot reach a Kafka broker at ${brokers[1]}`)));
});

test.each([
  [['--brokers', '9092'], 'HOST:PORT'],
  [['--namespace', 'north field'], 'namespace "north field"'],
  [['--stage', 'signals'], 'no stage "signals". It has signal, states'],
  [['--out', 'results'], 'cannot be used with'],
])('run refuses %j', async (flags, problem) => {
  expect(await tryCrackle('run', '--brokers', `127.0.0.1:${await freePort()}`, ...flags)).toEqual(
    oneLine(problem),
  );
});

test('the local broker says what it lacks', async () => {
  vi.stubEnv('JAVA_HOME', scratchFolder());
  expect(await tryCrackle('broker', '--port', 0, '--data', scratchFolder())).toEqual(
    oneLine('needs Java 25'),
  );
  vi.stubEnv('PATH', scratchFolder());
  vi.stubEnv('XDG_CACHE_HOME', scratchFolder());
  await expect(kafkaJars(silent)).rejects.toThrow(/`mvn` was not found/);
});

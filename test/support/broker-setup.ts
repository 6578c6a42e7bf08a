/** Finds a real Apache Kafka for the `*.kafka.test.ts` files. They read the outcome from kafka.ts. */
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { messageOf } from '../../src/errors.ts';
import { silent } from '../../src/reporter.ts';
import { kafkaJars } from '../../src/runtime/kafka/broker-jars.ts';
import { findJava } from '../../src/runtime/kafka/kafka-process.ts';
import { startLocalBroker } from '../../src/runtime/kafka/local-broker.ts';

declare module 'vitest' {
  interface ProvidedContext {
    /** Empty when no broker can be had. */
    brokers: string;
    hasJars: boolean;
  }
}

type TestBroker = { address: string; stop(): Promise<unknown> };

async function inContainer(): Promise<TestBroker> {
  if (spawnSync('docker', ['info'], { timeout: 10_000 }).status !== 0)
    throw new Error('No Docker engine runs.');
  const { KafkaContainer } = await import('@testcontainers/kafka');
  const container = await new KafkaContainer('confluentinc/cp-kafka:8.0.0').withKraft().start();
  return { address: `${container.getHost()}:${container.getMappedPort(9093)}`, stop: () => container.stop() };
}

async function fromJars(): Promise<TestBroker> {
  const data = mkdtempSync(join(tmpdir(), 'crackle-broker-'));
  process.once('exit', () => rmSync(data, { recursive: true, force: true }));
  const broker = await startLocalBroker({ port: 0, data, reporter: silent });
  return { address: broker.address, stop: () => broker.stop('SIGKILL') };
}

function skip(tests: string, reason: string) {
  if (process.env.CI === 'true') throw new Error(`The ${tests} cannot run. ${reason}`);
  console.warn(`Skipping the ${tests}. ${reason}`);
}

async function hasJars() {
  try {
    findJava();
    await kafkaJars(silent);
    return true;
  } catch (error) {
    skip('tests that start a broker of their own', messageOf(error));
    return false;
  }
}

export default async function setup(project: TestProject) {
  project.provide('hasJars', await hasJars());
  project.provide('brokers', process.env.KAFKA_BROKERS ?? '');
  if (process.env.KAFKA_BROKERS) return;

  const reasons = ['KAFKA_BROKERS is not set.'];
  for (const start of [inContainer, fromJars]) {
    try {
      const broker = await start();
      project.provide('brokers', broker.address);
      return async () => void (await broker.stop());
    } catch (error) {
      reasons.push(messageOf(error));
    }
  }
  skip('Kafka tests', reasons.join(' '));
}

import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { CrackleError } from '../../errors.ts';
import { packageFile } from '../../package-files.ts';
import type { Reporter } from '../../reporter.ts';
import { kafkaJars } from './broker-jars.ts';

const OLDEST_JAVA = 17;
const SHUTDOWN_LIMIT_MS = 20_000;
const JVM_FLAGS = [
  '-Xmx768m',
  '-XX:+UseSerialGC',
  // The quick compiler alone: the broker mostly copies bytes, and shares its cores with the workers.
  '-XX:TieredStopAtLevel=1',
  '-XX:+ExitOnOutOfMemoryError',
  '-Djava.net.preferIPv4Stack=true',
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
  '-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info',
  '-Dorg.slf4j.simpleLogger.showDateTime=true',
  '-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd HH:mm:ss.SSS',
];

export interface KafkaNode {
  readonly folder: string;
  readonly clusterId: string;
  /** Broker settings on top of infra/kafka/server.properties. */
  readonly settings: Readonly<Record<string, string | number>>;
}

export interface KafkaProcess {
  /** Resolves once the JVM has gone after `stop`, and rejects if it goes by itself. */
  readonly ended: Promise<void>;
  stop(how?: 'SIGTERM' | 'SIGKILL'): Promise<void>;
}

/** Starts one node of Apache Kafka, and resolves when it serves clients. */
export async function startKafka(
  node: KafkaNode,
  reporter: Reporter,
  signal?: AbortSignal,
): Promise<KafkaProcess> {
  const java = findJava();
  const flags = [...JVM_FLAGS, '-cp', join(await kafkaJars(reporter, signal), '*')];
  const { config, log, formatted } = prepareFolder(node);
  let stopping = false;
  let jvm: ChildProcess | undefined;
  let ended = Promise.resolve();

  const launch = (args: string[], onLine?: (line: string) => void): void => {
    signal?.throwIfAborted();
    // In its own process group, so that Ctrl-C reaches it once, through `stop`.
    const child = spawn(java, [...flags, ...args], { detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
    let cause = '';
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on('line', (line) => {
        appendFileSync(log, `${line}\n`);
        if (/^\S*(Exception|Error)\b|^Caused by/.test(line)) cause = line;
        onLine?.(line);
      });
    }
    tieToThisProcess(child);
    jvm = child;
    ended = once(child, 'close').then(([code]) => {
      if (!stopping && (code !== 0 || onLine)) throw endedError(node.folder, cause, log);
    });
  };
  const stop: KafkaProcess['stop'] = async (how = 'SIGTERM') => {
    stopping = true;
    jvm?.kill(how);
    const limit = setTimeout(() => jvm?.kill('SIGKILL'), SHUTDOWN_LIMIT_MS);
    await ended.catch(() => {});
    clearTimeout(limit);
  };
  signal?.addEventListener('abort', () => void stop(), { once: true });

  if (!formatted) {
    launch(['kafka.tools.StorageTool', 'format', `--cluster-id=${node.clusterId}`, '--config', config]);
    await ended;
  }
  await new Promise<void>((ready, fail) => {
    launch(['kafka.Kafka', config], (line) => line.includes('Kafka Server started') && ready());
    ended.then(() => fail(signal?.reason), fail);
  });
  return { ended, stop };
}

function findJava(): string {
  const java = process.env.JAVA_HOME ? join(process.env.JAVA_HOME, 'bin', 'java') : 'java';
  const version = spawnSync(java, ['-version'], { encoding: 'utf8' }).stderr?.match(/version "(\d+)/)?.[1];
  if (Number(version) >= OLDEST_JAVA) return java;
  throw new CrackleError(
    'broker',
    `Apache Kafka needs Java ${OLDEST_JAVA} or later, and \`${java}\` ${version ? 'is older' : 'was not found'}. ` +
      'Install it (Debian: apt install default-jre-headless), or set JAVA_HOME.',
  );
}

function prepareFolder({ folder, settings }: KafkaNode): { config: string; log: string; formatted: boolean } {
  const topics = resolve(folder, 'kafka-topics');
  const config = join(folder, 'kafka.properties');
  // Java reads this file as Latin-1, so anything else is written as its code.
  const escaped = (value: string | number): string =>
    String(value).replace(/[^ -[\]-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const lines = Object.entries({ ...settings, 'log.dirs': topics }).map(
    ([name, value]) => `${name}=${escaped(value)}\n`,
  );
  mkdirSync(folder, { recursive: true });
  writeFileSync(config, readFileSync(packageFile('infra/kafka/server.properties'), 'utf8') + lines.join(''));
  return { config, log: join(folder, 'kafka.log'), formatted: existsSync(join(topics, 'meta.properties')) };
}

/** However this process ends, kill -9 included, its end of the pipe closes and the shell stops the JVM. */
function tieToThisProcess(jvm: ChildProcess): void {
  const watchdog = spawn('/bin/sh', ['-c', `read _; kill ${jvm.pid}`], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  jvm.once('exit', () => watchdog.kill());
}

function endedError(folder: string, cause: string, log: string): CrackleError {
  const message = /lock on file/i.test(cause)
    ? `Another broker is using ${folder}. Stop it, or choose another --data.`
    : `Apache Kafka stopped by itself${cause && ` (${cause})`}. Its log is ${log}.`;
  return new CrackleError('broker', message);
}

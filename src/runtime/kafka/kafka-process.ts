import {
  type ChildProcess,
  type ChildProcessWithoutNullStreams,
  type StdioOptions,
  spawn,
  spawnSync,
} from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import type { Server } from 'node:net';
import { delimiter, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { CrackleError } from '../../errors.ts';
import { packageFile } from '../../package-files.ts';
import type { Reporter } from '../../reporter.ts';
import { kafkaJars } from './broker-jars.ts';
import { lockFolder } from './folder-lock.ts';

const OLDEST_JAVA = 25;
const SHUTDOWN_LIMIT_MS = 20_000;
const JVM_FLAGS = [
  '-Xmx768m',
  '-XX:+UseSerialGC',
  '-XX:+UseCompactObjectHeaders',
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
  /** For the tool that formats a new folder, such as `--add-scram`. */
  readonly formatFlags?: readonly string[];
  /** Folders of further classes, such as a policy that the settings name. */
  readonly classPath?: readonly string[];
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
  const java = [findJava(), ...JVM_FLAGS, '-cp'];
  java.push([join(await kafkaJars(reporter, signal), '*'), ...(node.classPath ?? [])].join(delimiter));
  mkdirSync(node.folder, { recursive: true });
  const lock = await lockFolder(node.folder);
  try {
    const { config, log, formatted } = prepareFolder(node);
    const setting = { lock, log, signal };
    if (!formatted) {
      const format = [
        'kafka.tools.StorageTool',
        'format',
        `--cluster-id=${node.clusterId}`,
        '--config',
        config,
      ];
      await launch([...java, ...format, ...(node.formatFlags ?? [])], setting).ended;
    }
    const { serving, ended, stop } = launch([...java, 'kafka.Kafka', config], setting);
    await Promise.race([serving, ended]);
    signal?.throwIfAborted();
    const unlock = (): void => void lock.close();
    ended.then(unlock, unlock);
    return { ended, stop };
  } catch (error) {
    lock.close();
    throw error;
  }
}

function launch(
  [java, ...args]: string[],
  { lock, log, signal }: { lock: Server; log: string; signal?: AbortSignal },
): KafkaProcess & { serving: Promise<void> } {
  signal?.throwIfAborted();
  // It holds the lock too, in case it outlasts this process. Being detached, it gets Ctrl-C only through `stop`.
  const stdio: StdioOptions = [
    'ignore',
    'pipe',
    'pipe',
    (lock as Server & { _handle: { fd: number } })._handle.fd,
  ];
  const jvm = spawn(java, args, { detached: true, stdio }) as ChildProcessWithoutNullStreams;
  tieToThisProcess(jvm);

  let cause = '';
  const serving = new Promise<void>((resolve) => {
    for (const input of [jvm.stdout, jvm.stderr]) {
      createInterface({ input }).on('line', (line) => {
        appendFileSync(log, `${line}\n`);
        if (/^\S*(Exception|Error)\b|^Caused by/.test(line)) cause = ` (${line})`;
        if (line.includes('Kafka Server started')) resolve();
      });
    }
  });
  const ended = once(jvm, 'close').then(([code]) => {
    if (jvm.killed || code === 0) return;
    throw new CrackleError('broker', `Apache Kafka stopped by itself${cause}. Its log is ${log}.`);
  });
  const stop: KafkaProcess['stop'] = async (how = 'SIGTERM') => {
    jvm.kill(how);
    const limit = setTimeout(() => jvm.kill('SIGKILL'), SHUTDOWN_LIMIT_MS);
    await ended.catch(() => {});
    clearTimeout(limit);
  };
  signal?.addEventListener('abort', () => void stop(), { once: true });
  return { serving, ended, stop };
}

export function findJava(): string {
  const java = process.env.JAVA_HOME ? join(process.env.JAVA_HOME, 'bin', 'java') : 'java';
  const version = spawnSync(java, ['-version'], { encoding: 'utf8' }).stderr?.match(/version "(\d+)/)?.[1];
  if (Number(version) >= OLDEST_JAVA) return java;
  throw new CrackleError(
    'broker',
    `The local broker needs Java ${OLDEST_JAVA} or later, and \`${java}\` ${version ? 'is older' : 'was not found'}. ` +
      'Install it (adoptium.net), or set JAVA_HOME.',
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

/** A real schema registry: Apicurio, in memory, through its Confluent-compatible API. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { packageFile } from '../../src/package-files.ts';
import { findJava } from '../../src/runtime/kafka/kafka-process.ts';
import { freePort } from '../../src/runtime/kafka/local-broker.ts';
import { userFolder } from '../../src/runtime/user-folder.ts';
import { scratchFolder } from './command-line.ts';
import { eventually } from './kafka.ts';

const VERSION = '2.3.1.Final';

export async function startApicurio() {
  const archive = join(userFolder('cache'), `apicurio-registry-app-${VERSION}-all.tar.gz`);
  if (!existsSync(archive)) {
    const artifact = `-Dartifact=io.apicurio:apicurio-registry-app:${VERSION}:tar.gz:all`;
    const pom = packageFile('infra/kafka/pom.xml');
    execFileSync('mvn', [
      '-B',
      '-q',
      '-f',
      pom,
      'dependency:copy',
      artifact,
      `-DoutputDirectory=${userFolder('cache')}`,
    ]);
  }
  const cwd = scratchFolder();
  execFileSync('tar', ['xzf', archive], { cwd });
  const port = await freePort();
  const flags = [
    '-Xmx512m',
    '-XX:TieredStopAtLevel=1',
    '-Dquarkus.http.host=127.0.0.1',
    `-Dquarkus.http.port=${port}`,
  ];
  const jvm = spawn(findJava(), [...flags, '-jar', `apicurio-registry-app-${VERSION}-runner.jar`], {
    cwd,
    stdio: 'ignore',
  });
  const exited = once(jvm, 'exit');
  const stop = () => jvm.kill('SIGKILL') && exited;
  const url = `http://127.0.0.1:${port}/apis/ccompat/v6`;
  await eventually(async () => expect((await fetch(`${url}/subjects`)).status).toBe(200)).catch((error) => {
    stop();
    throw error;
  });
  return { url, stop };
}

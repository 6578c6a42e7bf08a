import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CrackleError } from '../../errors.ts';
import { packageFile } from '../../package-files.ts';
import type { Reporter } from '../../reporter.ts';
import { userFolder } from '../user-folder.ts';

const POM = packageFile('infra/kafka/pom.xml');

/** The folder of Apache Kafka's jars. Maven fills it on first use, from whichever mirror it is set up for. */
export async function kafkaJars(reporter: Reporter, signal?: AbortSignal): Promise<string> {
  const cache = userFolder('cache');
  const pomHash = createHash('sha256').update(readFileSync(POM)).digest('hex').slice(0, 12);
  const jars = join(cache, `kafka-${pomHash}`);
  if (existsSync(jars)) return jars;

  reporter.info(`Fetching Apache Kafka with Maven into ${jars}. This happens once.`);
  mkdirSync(cache, { recursive: true });
  const draft = mkdtempSync(`${jars}-draft-`);
  try {
    const goal = ['dependency:copy-dependencies', `-DoutputDirectory=${draft}`];
    await promisify(execFile)('mvn', ['--batch-mode', '--quiet', '--file', POM, ...goal], { signal });
    renameSync(draft, jars);
  } catch (error) {
    // Another broker may have started at the same time, and finished first.
    if (!existsSync(jars)) throw mavenError(error as MavenFailure);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return jars;
}

type MavenFailure = NodeJS.ErrnoException & { stdout?: string };

function mavenError(cause: MavenFailure): CrackleError {
  const reason = cause.stdout?.match(/ERROR\S* (.*)/)?.[1] ?? cause.message;
  const message =
    cause.code === 'ENOENT'
      ? 'Maven fetches Apache Kafka on first use, and `mvn` was not found. Install it (maven.apache.org).'
      : `Maven could not fetch Apache Kafka. Without internet, name a mirror in ~/.m2/settings.xml. It said: ${reason}`;
  return new CrackleError('broker', message, { cause });
}

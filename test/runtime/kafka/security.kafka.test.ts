import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } from 'kafkajs';
import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { silent } from '../../../src/reporter.ts';
import { startKafka } from '../../../src/runtime/kafka/kafka-process.ts';
import { freePort } from '../../../src/runtime/kafka/local-broker.ts';
import { crackle, scratchFolder, tryCrackle } from '../../support/command-line.ts';
import { HAS_JARS, newNamespace } from '../../support/kafka.ts';

const PASSWORD = randomBytes(12).toString('hex');
/** Exactly those that docs/kafka.md lists. */
const ACLS = { TOPIC: ['CREATE', 'READ', 'WRITE'], GROUP: ['READ'], TRANSACTIONAL_ID: ['WRITE'] };

describe.skipIf(!HAS_JARS)('a broker with TLS, SCRAM and ACLs', () => {
  const folder = scratchFolder();
  const file = (name) => join(folder, name);
  let scram: string;
  let mutual: string;

  function certify(name, ...flags) {
    const key = [
      '-newkey',
      'ec',
      '-pkeyopt',
      'ec_paramgen_curve:P-256',
      '-nodes',
      '-keyout',
      file(`${name}.key`),
    ];
    execFileSync(
      'openssl',
      ['req', '-x509', ...key, '-out', file(`${name}.pem`), '-subj', `/CN=${name}`, ...flags],
      { stdio: 'pipe' },
    );
  }

  function logIn(changes = {}) {
    const variables = {
      CA_FILE: file('broker.pem'),
      USERNAME: 'crackle',
      PASSWORD_FILE: file('password'),
      ...changes,
    };
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(`CRACKLE_KAFKA_${name}`, value);
  }

  beforeAll(async () => {
    certify('broker', '-addext', 'subjectAltName=IP:127.0.0.1');
    certify('crackle');
    writeFileSync(
      file('store.pem'),
      ['broker.key', 'broker.pem'].map((name) => readFileSync(file(name))).join(''),
    );
    writeFileSync(file('password'), `${PASSWORD}\r\n`);
    const [admin, controller] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
    [scram, mutual] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
    const settings = {
      listeners: `PLAINTEXT://${admin},SASL_SSL://${scram},SSL://${mutual},CONTROLLER://${controller}`,
      'controller.quorum.voters': `1@${controller}`,
      'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL,CONTROLLER:PLAINTEXT',
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.location': file('store.pem'),
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.location': file('crackle.pem'),
      'ssl.principal.mapping.rules': 'RULE:^CN=(.*)$/$1/',
      'listener.name.ssl.ssl.client.auth': 'required',
      'sasl.enabled.mechanisms': 'SCRAM-SHA-512',
      'listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config':
        'org.apache.kafka.common.security.scram.ScramLoginModule required;',
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS',
    };
    const formatFlags = ['--add-scram', `SCRAM-SHA-512=[name=crackle,password=${PASSWORD}]`];
    const clusterId = randomBytes(16).toString('base64url');
    const broker = await startKafka({ folder: file('broker'), clusterId, settings, formatFlags }, silent);

    const client = newNamespace(admin).kafkajs.admin();
    await client.connect();
    const acl = Object.entries(ACLS).flatMap(([resource, operations]) =>
      operations.map((operation) => ({
        resourceType: AclResourceTypes[resource],
        resourceName: 'plant',
        resourcePatternType: ResourcePatternTypes.PREFIXED,
        principal: 'User:crackle',
        host: '*',
        operation: AclOperationTypes[operation],
        permissionType: AclPermissionTypes.ALLOW,
      })),
    );
    await client.createAcls({ acl });
    await client.disconnect();
    await crackle('simulate', '--out', file('hits.npz'), '--duration', 1);
    return () => broker.stop('SIGKILL');
  });
  afterEach(() => vi.unstubAllEnvs());

  test('serves a worker, a publisher and an export, and the password shows nowhere', async () => {
    logIn();
    const space = newNamespace(scram, 'plant');
    const worker = await space.startWorker();
    const published = Number((await space.publish(file('hits.npz'))).match(/\d+/)[0]);
    expect(await space.atLeast('events', published)).toHaveLength(published);
    expect(worker.output() + (await (await fetch(`${worker.url}/metrics`)).text())).not.toContain(PASSWORD);
  });

  test('takes a client certificate in place of a password', async () => {
    logIn({ USERNAME: '', PASSWORD_FILE: '', CERT_FILE: file('crackle.pem'), KEY_FILE: file('crackle.key') });
    const space = newNamespace(mutual, 'plant-2');
    await space.publish(file('hits.npz'));
    expect(await space.exported('waveforms')).not.toEqual([]);
  });

  test('is not joined with a wrong login, certificate, name or namespace, and each says which', async () => {
    const attempt = (changes, brokers = scram, namespace = 'plant') => {
      vi.unstubAllEnvs();
      logIn(changes);
      return tryCrackle('run', '--brokers', brokers, '--namespace', namespace, '--metrics', 0);
    };
    const results = await Promise.all([
      attempt({ PASSWORD: `${PASSWORD}x` }),
      attempt({ CA_FILE: file('crackle.pem') }),
      attempt({}, scram.replace('127.0.0.1', 'localhost')),
      attempt({ CA_FILE: '', USERNAME: '', PASSWORD_FILE: '' }),
      attempt({}, scram, 'other'),
      attempt({ PASSWORD_FILE: PASSWORD }),
      attempt({ TLS: 'false', CA_FILE: '', MECHANISM: 'plain' }),
      attempt({ CA_FILE: file('password') }),
    ]);
    const causes = [
      'refused the login',
      'TLS with',
      'TLS with',
      'needs TLS or a login',
      'uthorization failed',
      'Cannot read the file',
      'in the clear',
      'certificate',
    ];
    expect(results).toEqual(
      causes.map((cause) => ({
        code: 1,
        stdout: '',
        stderr: expect.stringMatching(`^error: .*${cause}.*\n$`),
      })),
    );
    expect(JSON.stringify(results)).not.toContain(PASSWORD);
  });
});

/**
 * Apache Kafka behind a relay that has it refuse a write, as a broker does that is only about to lead the partition,
 * or hang up on a question, as one does that dies.
 */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { silent } from '../../src/reporter.ts';
import { startKafka } from '../../src/runtime/kafka/kafka-process.ts';
import { freePort } from '../../src/runtime/kafka/local-broker.ts';
import { scratchFolder } from './command-line.ts';

const PRODUCE = 0;
const LIST_OFFSETS = 2;
/** Long enough for the client to send what it has next. */
const ANSWER_MS = 300;

export async function startRefusingBroker() {
  const [relayed, direct, controller] = [await freePort(), await freePort(), await freePort()];
  const settings = {
    listeners: `PLAINTEXT://127.0.0.1:${direct},CONTROLLER://127.0.0.1:${controller}`,
    'advertised.listeners': `PLAINTEXT://127.0.0.1:${relayed}`,
    'controller.quorum.voters': `1@127.0.0.1:${controller}`,
  };
  const toRefuse = new Set<string>();
  const hangUps: boolean[] = [];

  /** A topic that the broker does not know is an error that clients answer by trying again. */
  async function spoil(request) {
    const topic = [...toRefuse].find((name) => request.includes(name));
    if (request.readInt16BE(4) !== PRODUCE || !topic) return;
    toRefuse.delete(topic);
    request.write('_', request.indexOf(topic));
    await sleep(ANSWER_MS);
  }

  const relay = createServer({ noDelay: true }, async (client) => {
    const broker = connect({ port: direct, host: '127.0.0.1', noDelay: true });
    broker.on('error', () => client.destroy()).pipe(client);
    try {
      for await (const request of requestsOf(client)) {
        if (request.readInt16BE(4) === LIST_OFFSETS && hangUps.shift()) break;
        await spoil(request);
        broker.write(request);
      }
    } catch {
      // Clients are killed at the end of each test.
    }
    broker.end();
  });
  await once(relay.listen(relayed, '127.0.0.1'), 'listening');
  const node = { folder: scratchFolder(), clusterId: randomBytes(16).toString('base64url'), settings };
  const kafka = await startKafka(node, silent);
  return {
    address: `127.0.0.1:${relayed}`,
    /** The topics whose next write is still to be refused. */
    toRefuse,
    /** Whether to hang up, for each of the next questions about a partition's offsets. */
    hangUps,
    async stop() {
      relay.close();
      await kafka.stop('SIGKILL');
    },
  };
}

async function* requestsOf(socket) {
  let bytes = Buffer.alloc(0);
  for await (const piece of socket) {
    bytes = Buffer.concat([bytes, piece]);
    while (bytes.length >= 4 && bytes.length >= 4 + bytes.readInt32BE()) {
      const end = 4 + bytes.readInt32BE();
      yield bytes.subarray(0, end);
      bytes = bytes.subarray(end);
    }
  }
}

/**
 * Loaded into a worker ahead of Crackle. It strikes at an exact step of the Kafka client, which no timer outside
 * could hit. For the control run it also takes the transactions out, which Crackle itself has no switch for.
 */
import { createRequire } from 'node:module';
import { isData } from '../../../dist/records/stream.js';
import { decodeRecord } from '../../../dist/runtime/codec.js';

const client = createRequire(import.meta.url)('@confluentinc/kafka-javascript/lib/rdkafka');
const { Producer, KafkaConsumer } = client;
let armed = JSON.parse(process.env.CHAOS_ARMED ?? 'null');
process.on('message', (wire) => {
  armed = wire;
});
process.channel.unref();

function trip(step) {
  if (armed?.step === step) strike(armed.signal);
}

function strike(signal) {
  armed = null;
  process.send('tripped');
  process.kill(process.pid, signal);
}

function around(prototype, method, wrapper) {
  const original = prototype[method];
  prototype[method] = function (...args) {
    return wrapper.call(this, original.bind(this), ...args);
  };
}

if (process.env.CHAOS_NO_TRANSACTIONS) {
  client.Producer = class extends Producer {
    constructor({ 'transactional.id': _id, 'transaction.timeout.ms': _ms, ...settings }) {
      super({ ...settings, 'enable.idempotence': true });
    }
  };
  Object.assign(Producer.prototype, {
    initTransactions: (_timeout, done) => done(),
    beginTransaction: (done) => done(),
    sendOffsetsToTransaction(offsets, consumer, timeout, done) {
      this.commitOffsets = (committed) => consumer.commitCb(offsets, committed);
      this.flush(timeout, done);
    },
    commitTransaction(timeout, done) {
      // A change of the layout has no offsets.
      if (this.commitOffsets) this.commitOffsets(done);
      else this.flush(timeout, done);
    },
  });
}

const WITHOUT_STATE = 'with results sent and state not';

around(Producer.prototype, 'beginTransaction', function (begin, done) {
  this.hasResults = false;
  process.send('committing');
  trip('before a transaction');
  begin(done);
});
// The client sends in the background, so state is only sure to stay behind if it never gets it.
around(Producer.prototype, 'produce', function (produce, topic, partition, value, ...rest) {
  const isState = topic.includes('.changelog.');
  if (armed?.step === WITHOUT_STATE && !topic.endsWith('.layout')) {
    if (isState) this.lacksState ||= this.hasResults;
    else this.hasResults ||= isData(decodeRecord(value));
  }
  if (!(isState && this.lacksState)) produce(topic, partition, value, ...rest);
});
around(Producer.prototype, 'sendOffsetsToTransaction', function (send, ...args) {
  if (!this.lacksState && armed?.step !== 'with results sent and offsets not') return send(...args);
  this.flush(2000, () => {
    if (this.lacksState) return strike('SIGKILL');
    trip('with results sent and offsets not');
    send(...args);
  });
});
around(Producer.prototype, 'commitTransaction', (commit, timeout, done) => {
  trip('with offsets sent and no commit');
  commit(timeout, (error) => {
    trip('just after a commit');
    done(error);
  });
});
around(KafkaConsumer.prototype, 'assign', (assign, partitions) => {
  const consumer = assign(partitions);
  if (partitions.some(({ topic }) => topic.includes('.changelog.'))) trip('during a restore');
  return consumer;
});

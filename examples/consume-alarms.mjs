// Prints Crackle's alarms as JSON lines, with kafkajs and avsc.
// Usage: node consume-alarms.mjs HOST:PORT [NAMESPACE]
import { readFileSync } from 'node:fs';
import avro from 'avsc';
import { Kafka, logLevel } from 'kafkajs';

const [broker, namespace = 'crackle'] = process.argv.slice(2);
const schemaOf = (name) => JSON.parse(readFileSync(new URL(`../schemas/${name}.avsc`, import.meta.url)));
const alarm = avro.Type.forSchema([schemaOf('reason'), schemaOf('alarm')]).types[1];

const consumer = new Kafka({ brokers: [broker], logLevel: logLevel.WARN }).consumer({
  groupId: 'example-kafkajs',
});
await consumer.subscribe({ topic: `${namespace}.alarms`, fromBeginning: true });
await consumer.run({
  // Avro single-object encoding: two marker bytes and the schema's fingerprint come before the record.
  eachMessage: async ({ message }) =>
    console.log(JSON.stringify(alarm.fromBuffer(message.value.subarray(10)))),
});

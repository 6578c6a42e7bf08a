import { join } from 'node:path';
import { SchemaRegistry, SchemaType } from '@kafkajs/confluent-schema-registry';
import { expect, onTestFinished, test, vi } from 'vitest';
import { avroType } from '../../../src/records/avro-types.ts';
import { startApicurio } from '../../support/apicurio.ts';
import { crackle, scratchFolder, tryCrackle } from '../../support/command-line.ts';
import { BROKERS, eventually, HAS_JARS, newNamespace, opened } from '../../support/kafka.ts';
import { readInput } from '../../support/recordings.ts';

test.skipIf(!BROKERS || !HAS_JARS)(
  'with a registry, other clients read and write in Confluent framing',
  async () => {
    const apicurio = await startApicurio();
    onTestFinished(apicurio.stop);
    onTestFinished(() => vi.unstubAllEnvs());
    vi.stubEnv('CRACKLE_REGISTRY_URL', apicurio.url);
    const hits = join(scratchFolder(), 'hits.npz');
    await crackle('simulate', '--out', hits, '--duration', 1);
    const { waveforms } = await readInput(hits);
    const space = newNamespace();
    await space.publish(hits);
    await space.startWorker();

    // Their DAQ has a schema of its own, without the fields that have defaults.
    const theirs = new SchemaRegistry({ host: apicurio.url });
    const schema = avroType('waveform').schema();
    schema.fields = schema.fields.filter(({ name }) => name !== 'load' && name !== 'label');
    const { id } = await theirs.register(
      { type: SchemaType.AVRO, schema: JSON.stringify(schema) },
      { subject: 'their-daq' },
    );
    const values = [
      Buffer.from([0, 0, 1, 2, 3, 4]),
      await theirs.encode(id, { ...waveforms[0], asset: 'theirs' }),
    ];
    const producer = await opened(space.kafkajs.producer());
    await producer.send({
      topic: `${space.namespace}.waveforms`,
      messages: values.map((value) => ({ key: 'theirs', value })),
    });

    const consumer = await opened(
      space.kafkajs.consumer({ groupId: `${space.namespace}-sink`, maxWaitTimeInMs: 100 }),
    );
    await consumer.subscribe({ topic: `${space.namespace}.events`, fromBeginning: true });
    const seen = [];
    await consumer.run({
      eachMessage: async ({ message }) => void seen.push(await theirs.decode(message.value)),
    });
    const idsOf = (records) => records.flatMap(({ eventId }) => eventId ?? []).sort();
    const events = await space.atLeast('events', waveforms.length + 1);
    await eventually(() => expect(idsOf(seen)).toEqual(idsOf(events)));
    expect(events.filter(({ asset }) => asset === 'theirs')).toHaveLength(1);
    expect(await space.exported('dead-letters')).toMatchObject([{ key: 'theirs', reason: 'undecodable' }]);

    await apicurio.stop();
    expect((await tryCrackle('run', ...space.flags)).stderr).toMatch(
      /^error: .*schema registry at .* does not answer/,
    );
    vi.unstubAllEnvs();
    expect((await tryCrackle('run', ...space.flags)).stderr).toMatch(/^error: .* uses a schema registry/);
  },
);

import { Readable } from 'node:stream';
import { CrackleError } from '../../errors.ts';
import { avroType } from '../../records/avro-types.ts';
import type { AnyRecord } from '../../records/generated.ts';
import { kindOfTopic } from '../../records/kinds.ts';
import { isData } from '../../records/stream.ts';
import { DEAD_LETTERS } from '../../runtime/kafka/topics.ts';
import type { Log } from '../../views/log/log.ts';
import type { SelectionCheck } from '../../views/selection-check.ts';
import { flatTable, tableOfKind } from '../../views/tables/table.ts';
import type { Export } from './export.ts';

/** A topic's data records. One with a name of the user's own holds the kind of the first. */
export async function exportRecords({ log, topic, out, check, write, reporter }: Export): Promise<void> {
  await using batches = dataOf(log, topic);
  const { value: first } = await batches.next();
  const kind = topic === DEAD_LETTERS ? 'dead_letter' : (kindOfTopic(topic) ?? first?.[0].kind);
  if (!kind) return write(flatTable('Empty', { kind: 'VARCHAR' }), Readable.from([]));
  // A run's folder keeps waveforms for the topic `events` alone.
  if (/\.avro$/i.test(out) && first?.[0].kind === kind && !avroType(kind).isValid(first[0]))
    throw new CrackleError(
      'input',
      `The records of ${topic} are not whole, as .avro needs. Choose another format.`,
    );

  let strangers = 0;
  async function* selected(): AsyncGenerator<AnyRecord[]> {
    for (let data = first; data; data = (await batches.next()).value) {
      const own = data.filter((record) => record.kind === kind);
      strangers += data.length - own.length;
      yield own.filter((record) => check.admits(placeOf(record)));
    }
  }
  await write(tableOfKind(kind), selected());
  if (strangers > 0) reporter.warn(`left out ${strangers} records that are not ${kind} records.`);
}

async function* dataOf(log: Log, topic: string): AsyncGenerator<AnyRecord[], undefined> {
  for await (const { records } of log.read([topic])) {
    const data = records.filter(isData);
    if (data.length > 0) yield data;
  }
}

/** A dead letter goes by the key and the time of its message. A model's records are of no asset. */
function placeOf(record: AnyRecord): Parameters<SelectionCheck['admits']>[0] {
  if (record.kind === 'dead_letter') return { asset: record.key ?? '', timeUs: record.appendTimeUs };
  return 'asset' in record ? record : { asset: '', timeUs: 'timeUs' in record ? record.timeUs : 0 };
}

import { writeFileSync } from 'node:fs';
import type { AnyRecord } from '../records/generated.ts';
import { kindOfTopic } from '../records/kinds.ts';
import { isData, type Kind } from '../records/stream.ts';
import { type Reporter, silent } from '../reporter.ts';
import type { Connection } from '../runtime/kafka/client.ts';
import { withCluster } from '../runtime/kafka/cluster.ts';
import { readRecords } from '../runtime/kafka/read-records.ts';
import { committedRanges } from '../runtime/kafka/read-topic.ts';
import { DEAD_LETTERS } from '../runtime/kafka/topics.ts';
import { isEarlierExport, rememberExport } from '../storage/export-receipts.ts';
import { createRecordFile, formatOf, type RecordFile } from '../storage/record-files.ts';
import { writeWhole } from '../storage/whole-output.ts';

interface TopicExport extends Connection {
  /** Without the namespace. */
  readonly topic: string;
  /** A .jsonl, .csv or .avro file. An untouched earlier export of the topic is replaced. */
  readonly out: string;
  readonly force?: boolean;
  readonly reporter?: Reporter;
}

/** Writes the data records that a topic has committed by now, and gives their number. */
export async function exportTopic(options: TopicExport): Promise<number> {
  const { topic, out, reporter = silent } = options;
  formatOf(out);
  const force = options.force || (await isEarlierExport(out, topic));
  const count = await withCluster(options, async (cluster) => {
    const ranges = await committedRanges(cluster, topic);
    return writeWhole(out, { force }, (draft) =>
      writeRecords(draft, usualKind(topic), readRecords(cluster, ranges, reporter), reporter),
    );
  });
  await rememberExport(out, topic);
  return count;
}

function usualKind(topic: string): Kind | undefined {
  if (topic === DEAD_LETTERS) return 'dead_letter';
  return kindOfTopic(topic);
}

/** A topic with a name of the user's own holds the kind of its first data record. */
async function writeRecords(
  path: string,
  usual: Kind | undefined,
  batches: AsyncIterable<AnyRecord[]>,
  reporter: Reporter,
): Promise<number> {
  let kind = usual;
  let file: RecordFile | undefined = kind && createRecordFile(path, kind);
  let count = 0;
  let strangers = 0;
  try {
    for await (const batch of batches) {
      const data = batch.filter(isData);
      if (data.length === 0) continue;
      kind ??= data[0].kind;
      file ??= createRecordFile(path, kind);
      const own = data.filter((record) => record.kind === kind);
      await file.write(own);
      count += own.length;
      strangers += data.length - own.length;
    }
  } finally {
    await file?.close();
  }
  if (!file) writeFileSync(path, '');
  if (strangers > 0) reporter.warn(`left out ${strangers} records that are not ${kind} records.`);
  return count;
}

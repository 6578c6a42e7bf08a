import { fixedCatalog } from '../../src/models/catalog.ts';
import { builtInOperators } from '../../src/operators/registry.ts';
import { decodeRecord, encodeRecord } from '../../src/runtime/codec.ts';
import { Task } from '../../src/runtime/task.ts';

/**
 * Runs a chain of operators as Kafka would, with no broker: every record passes through its codec, and
 * after every batch the state is saved and restored into a new task.
 *
 *   const { output } = await drive({ fft: {}, detect: { detector: 'amplitude' } }, chunks, { batchSize: 3 });
 *
 * A step's `operator` setting names its type where that differs from its name. `publishedUs` gives a record's time
 * by the brokers' clock.
 */
export async function drive(
  steps,
  records,
  { batchSize = 64, models = [], catalog = fixedCatalog(models), publishedUs } = {},
) {
  const rejected = [];
  const notices = {};
  const host = {
    models: catalog,
    reject: (_node, record, error) => rejected.push({ record, error }),
    notice(_node, what, count) {
      notices[what] = (notices[what] ?? 0) + count;
    },
  };
  const topics = {};
  const changelogs = {};
  let stream = throughCodec(await collect(records));
  for (const [name, { operator: type = name, ...given }] of Object.entries(steps)) {
    const operator = builtInOperators[type];
    const node = { name, operator, settings: operator.settings.parse(given), writes: name, fused: [] };
    const changelog = new Map();
    const written = [];
    for (let start = 0; start < stream.length; start += batchSize) {
      const task = new Task({ nodes: [node] }, host);
      for (const saved of changelog.values()) task.restore(saved);
      for (const { records } of await task.process(stream.slice(start, start + batchSize), publishedUs)) {
        for (const record of throughCodec(records)) written.push(record);
      }
      for (const saved of task.takeChanges()) changelog.set(saved.key, saved);
    }
    stream = written;
    topics[name] = written;
    changelogs[name] = [...changelog.values()];
  }
  return { output: stream, topics, changelogs, rejected, notices };
}

export function ofKind(records, kind) {
  return records.filter((record) => record.kind === kind);
}

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

function throughCodec(records) {
  return records.map((record) => decodeRecord(encodeRecord(record)));
}

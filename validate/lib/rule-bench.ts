import { fixedCatalog } from '../../src/models/catalog.ts';
import { rule } from '../../src/operators/rule.ts';
import type { Condition } from '../../src/records/generated.ts';
import type { StreamRecord } from '../../src/records/stream.ts';

/** The rule operator with its state in memory, as a function from the next records to the conditions that they cause. */
export function openRule(settings: object, name = 'rule'): (records: readonly StreamRecord[]) => Condition[] {
  const context = {
    name,
    settings: rule.settings.parse(settings),
    state: new Map(),
    models: fixedCatalog([]),
    reject(_record: unknown, error: Error) {
      throw error;
    },
    notice() {},
  };
  return (records) => rule.process(records, context);
}

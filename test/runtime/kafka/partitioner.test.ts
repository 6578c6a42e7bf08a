import * as fc from 'fast-check';
import { Partitioners } from 'kafkajs';
import { expect, test } from 'vitest';
import { partitionOf } from '../../../src/runtime/kafka/partitioner.ts';

test("an asset gets the partition that kafkajs's Java-compatible partitioner gives it", () => {
  const java = Partitioners.DefaultPartitioner();
  fc.assert(
    fc.property(fc.string({ unit: 'grapheme' }), fc.integer({ min: 1, max: 100 }), (key, count) => {
      const partitionMetadata = Array.from({ length: count }, (_, partitionId) => ({
        partitionId,
        leader: 0,
      }));
      expect(partitionOf(key, count)).toBe(java({ topic: 'waveforms', partitionMetadata, message: { key } }));
    }),
    { seed: 1 },
  );
});

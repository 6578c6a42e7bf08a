/** V8's collector, set for a process through which hundreds of megabytes of samples pass each second. */
import { getHeapStatistics, setFlagsFromString } from 'node:v8';

/** More than the 32 MB of chunks that die between two young collections, which V8 counts as growth of the heap. */
const GROWTH_BYTES = 40e6;
const GROWTH_PERCENT = 25;
const ADJUST_MS = 500;

export function tuneCollector(): void {
  // Otherwise freed chunks count for a while longer, and every 64 MB of them sets off a full collection.
  setFlagsFromString('--no-concurrent-array-buffer-sweeping');
  setHeapGrowth();
  setInterval(setHeapGrowth, ADJUST_MS).unref();
}

/** For a process of many small records and a limit of memory. The young generation would otherwise grow to 64 MB. */
export function keepYoungGenerationSmall(): void {
  setFlagsFromString('--max-semi-space-size=4');
}

/**
 * V8 chooses the growth between full collections as a share of the heap. That gives a worker's small heap so little
 * that it is collected ten times a second, and lets a gateway's large one grow fourfold.
 */
function setHeapGrowth(): void {
  const percent = GROWTH_PERCENT + (100 * GROWTH_BYTES) / getHeapStatistics().used_heap_size;
  setFlagsFromString(`--heap-growing-percent=${Math.round(percent)}`);
}

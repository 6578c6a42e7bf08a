import { type Dataset, ready } from 'h5wasm/node';
import { bytesOf } from '../../records/samples.ts';
import { sizeOf } from './variables.ts';

const SLAB_VALUES = 1 << 19;
const MAX_SLAB_VALUES = 1 << 25;

const library = await ready;

/** The bytes of a range of values, in slabs that are whole compressed chunks where possible, so that none is inflated twice. */
export function* slabsOf(dataset: Dataset, from: number, to: number): Generator<Buffer> {
  const { shape: stated, chunks, size } = dataset.metadata;
  const shape = stated ?? [];
  const strides = shape.map((_, axis) => sizeOf({ shape: shape.slice(axis + 1) }));
  for (let at = from; at < to; ) {
    // The outermost axis along which the range, from here, covers whole steps.
    const axis = strides.findIndex(
      (stride) => at % stride === 0 && stride <= Math.min(to - at, MAX_SLAB_VALUES),
    );
    const offsets = strides.map((stride, i) => Math.floor(at / stride) % shape[i]);
    const [stride, chunk] = [strides[axis] ?? 1, chunks?.[axis] ?? 1];
    const wanted = Math.min(
      Math.ceil(SLAB_VALUES / stride / chunk) * chunk,
      Math.floor(Math.min(to - at, MAX_SLAB_VALUES) / stride),
    );
    const counts = shape.map((length, i) =>
      i < axis ? 1 : i > axis ? length : Math.min(wanted, length - offsets[i]),
    );
    const bytes = sizeOf({ shape: counts }) * size;
    const address = library._malloc(bytes);
    try {
      const [count, offset, step] = [counts, offsets, counts.map(() => 1)].map((all) =>
        shape.length > 0 ? all.map(BigInt) : null,
      );
      library.get_dataset_data(dataset.file_id, dataset.path, count, offset, step, BigInt(address));
      yield bytesOf(library.HEAPU8.slice(address, address + bytes));
    } finally {
      library._free(address);
    }
    at += bytes / size;
  }
}

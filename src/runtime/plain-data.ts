/** Plain data as CBOR: objects, arrays, maps, numbers, strings, buffers and typed arrays. */
import { Encoder } from 'cbor-x';
import { bytesOf } from '../records/samples.ts';

// Records are cbor-x's extension for objects, which lets a Map come back as a Map.
const cbor = new Encoder({ useRecords: true, copyBuffers: true });

export function pack(value: unknown): Buffer {
  return Buffer.from(cbor.encode(value));
}

export function unpack(bytes: Uint8Array): unknown {
  return cbor.decode(bytesOf(bytes));
}

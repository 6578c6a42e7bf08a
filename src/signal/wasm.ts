/** The WebAssembly SIMD module built from kernels/, and the way into its memory. Addresses are byte offsets. */
import { readFileSync } from 'node:fs';
import { packageFile } from '../package-files.ts';
import type { Samples } from '../records/samples.ts';

interface Core {
  memory: WebAssembly.Memory;
  allocate(bytes: number): number;
}

const { exports } = new WebAssembly.Instance(
  new WebAssembly.Module(readFileSync(packageFile('dist/signal/kernels.wasm'))),
);

/** The module's exports, under the types that the caller declares for those it uses. */
export function kernels<Exports>(): Exports {
  return exports as Exports;
}

const { memory, allocate } = kernels<Core>();

let bytes = new Uint8Array(memory.buffer);

/** All of the module's memory. Growing it empties older views. */
function allBytes(): Uint8Array {
  if (bytes.length === 0) bytes = new Uint8Array(memory.buffer);
  return bytes;
}

/** A view of the module's memory. Make it after reserving: growing the memory empties older views. */
export function floatsAt(address: number, count: number): Float32Array {
  return new Float32Array(allBytes().buffer, address, count);
}

export function bytesAt(address: number, count: number): Uint8Array {
  return allBytes().subarray(address, address + count);
}

export function int16sAt(address: number, count: number): Int16Array {
  return new Int16Array(allBytes().buffer, address, count);
}

export function doublesAt(address: number, count: number): Float64Array {
  return new Float64Array(allBytes().buffer, address, count);
}

/** A reusable region of the module's memory. That is never freed, so make each one once, at module level. */
export class Scratch {
  #address = 0;
  #bytes = 0;

  /** The address of at least this many bytes, with undefined contents. */
  reserve(bytes: number): number {
    if (bytes > this.#bytes) {
      const grown = Math.max(bytes, 2 * this.#bytes);
      this.#address = allocate(grown) >>> 0;
      this.#bytes = grown;
    }
    return this.#address;
  }

  /** Copies an array in, and returns its address. */
  write({ buffer, byteOffset, byteLength }: ArrayBufferView): number {
    const address = this.reserve(byteLength);
    allBytes().set(new Uint8Array(buffer, byteOffset, byteLength), address);
    return address;
  }

  /** Copies samples in as floats, with room for `spare` more, and returns their address. */
  writeFloats(samples: Samples, spare = 0): number {
    const { byteOffset, length } = samples;
    const address = this.reserve(4 * (length + spare));
    // Floats that lie in the module's memory are still there if reserving has emptied the view of them.
    floatsAt(address, length).set(samples.length < length ? floatsAt(byteOffset, length) : samples);
    return address;
  }
}

const staged = new Scratch();

/** Copies a kernel's input in, and returns its address. The next call overwrites it. */
export function stage(samples: ArrayBufferView): number {
  return staged.write(samples);
}

/** Compiles the AssemblyScript kernels to one WebAssembly SIMD module. */
import { existsSync } from 'node:fs';

export async function compileKernels(): Promise<void> {
  if (!existsSync('src/signal/kernels/index.ts')) return;
  const asc = await import('assemblyscript/asc');
  const flags = '-O3 --noAssert --enable simd --runtime stub --outFile dist/signal/kernels.wasm';
  const { error } = await asc.main(['src/signal/kernels/index.ts', ...flags.split(' ')], process);
  if (error) throw error;
}

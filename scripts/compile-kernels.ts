import asc from 'assemblyscript/asc';

const FLAGS = [
  '-O3 --noAssert --enable simd --runtime stub --use abort=',
  // 112 is about vectors that cross to JavaScript, and 201 about 64-bit addresses. There are neither.
  '--disableWarning 112 --disableWarning 201',
  '--outFile dist/signal/kernels.wasm',
].join(' ');

/** Compiles the AssemblyScript kernels to one WebAssembly SIMD module, which imports nothing. */
export async function compileKernels(): Promise<void> {
  const { error } = await asc.main(['src/signal/kernels/index.ts', ...FLAGS.split(' ')], process);
  if (error) throw error;
}

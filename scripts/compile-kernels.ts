import { createHash } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, renameSync } from 'node:fs';

const SOURCE = 'src/signal/kernels';
const OUT = 'dist/signal/kernels.wasm';
const FLAGS = [
  '-O3 --noAssert --enable simd --runtime stub --use abort=',
  // 112 is about vectors that cross to JavaScript, and 201 about 64-bit addresses. There are neither.
  '--disableWarning 112 --disableWarning 201',
].join(' ');

/**
 * Compiles the AssemblyScript kernels to one WebAssembly SIMD module, which imports nothing.
 * The compiler is slow to load, so its result is kept for as long as it, its flags and the sources are the same.
 */
export async function compileKernels(): Promise<void> {
  const sources = readdirSync(SOURCE).map((name) => `${SOURCE}/${name}`);
  const hash = createHash('sha256').update(FLAGS);
  for (const path of ['node_modules/assemblyscript/package.json', ...sources])
    hash.update(readFileSync(path));
  const kept = `node_modules/.cache/crackle/kernels-${hash.digest('hex').slice(0, 16)}.wasm`;
  if (!existsSync(kept)) {
    const { default: asc } = await import('assemblyscript/asc');
    const draft = `${kept}.${process.pid}`;
    const { error } = await asc.main(
      [`${SOURCE}/index.ts`, ...FLAGS.split(' '), '--outFile', draft],
      process,
    );
    if (error) throw error;
    renameSync(draft, kept);
  }
  cpSync(kept, OUT);
}

import { spawnSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';
import { bundlePages } from './bundle-pages.ts';
import { compileKernels } from './compile-kernels.ts';
import { generateRecords } from './generate-records.ts';

rmSync('dist', { recursive: true, force: true });
generateRecords();
if (spawnSync('npx tsc', { shell: true, stdio: 'inherit' }).status !== 0) process.exit(1);
await Promise.all([compileKernels(), bundlePages()]);
chmodSync('dist/cli/main.js', 0o755);

import { spawnSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';
import { compileKernels } from './compile-kernels.ts';
import { generateRecords } from './generate-records.ts';

rmSync('dist', { recursive: true, force: true });
generateRecords();
if (spawnSync('npx tsc', { shell: true, stdio: 'inherit' }).status !== 0) process.exit(1);
await compileKernels();
chmodSync('dist/cli/main.js', 0o755);

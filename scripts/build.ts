import { execSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';
import { compileKernels } from './compile-kernels.ts';
import { generateRecords } from './generate-records.ts';

rmSync('dist', { recursive: true, force: true });
generateRecords();
execSync('npx tsc', { stdio: 'inherit' });
await compileKernels();
chmodSync('dist/cli/main.js', 0o755);

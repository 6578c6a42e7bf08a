/** Bundles the browser's code into a script for each page, and their style sheet. */
import { readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const SOURCE = 'src/web/browser';
const OUT = 'dist/web/browser';
const LIBRARIES = ['preact', 'uplot'];

export async function bundlePages(): Promise<void> {
  rmSync(OUT, { recursive: true, force: true });
  const licences = LIBRARIES.map(
    (name) => `${name}\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}`,
  );
  const shared = {
    outdir: OUT,
    bundle: true,
    minify: true,
    format: 'esm',
    // A browser reads every line end as \n, and the page's policy holds a hash of what it reads.
    banner: { js: `/* ${licences.join('\n').replaceAll('\r', '')} */` },
  } as const;
  await build({ ...shared, entryPoints: [`${SOURCE}/page.css`] });
  await build({ ...shared, entryPoints: { dashboard: `${SOURCE}/dashboard/main.tsx` } });
  // Figures drawn at twice the screen's resolution stay sharp on paper.
  await build({
    ...shared,
    entryPoints: { report: `${SOURCE}/report/main.tsx` },
    define: { devicePixelRatio: '2' },
  });
}

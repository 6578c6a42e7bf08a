/** The one HTML file of the dashboard or of a report, with its script and style inside. */
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { packageFile } from '../package-files.ts';

const ICON =
  "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 24 24'%3E%3Cpath d='M1 12h5l2-10 3 20 3-15 2 8 2-3h5' fill='none' stroke='%23566270' stroke-width='2'/%3E%3C/svg%3E";

/** The page's policy lets only its own script run, and lets a report make no request at all. */
export function pageOf(name: 'dashboard' | 'report', data: unknown = null): string {
  const [script, style] = [`${name}.js`, 'page.css'].map((file) =>
    readFileSync(packageFile(`dist/web/browser/${file}`), 'utf8'),
  );
  const policy = [
    "default-src 'none'",
    `script-src '${hashOf(script)}'`,
    `style-src '${hashOf(style)}'`,
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    ...(name === 'dashboard' ? ["connect-src 'self'"] : []),
  ];
  // No name in the data can end its element once "<" is written as an escape.
  const json = JSON.stringify(data).replaceAll('<', '\\u003c');
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Crackle ${name}</title>
<link rel="icon" href="${ICON}">
<style>${style}</style>
</head>
<body>
<noscript>Crackle draws its figures with JavaScript. Turn it on for this page.</noscript>
<script type="application/json" id="data">${json}</script>
<script type="module">${script}</script>
</body>
</html>
`;
}

function hashOf(text: string): string {
  return `sha256-${createHash('sha256').update(text).digest('base64')}`;
}

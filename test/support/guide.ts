import { readFileSync } from 'node:fs';
import { packageFile } from '../../src/package-files.ts';

/** The code blocks of one language in a page of docs/. */
export function blocksOf(page, language) {
  const text = readFileSync(packageFile(`docs/${page}`), 'utf8');
  return [...text.matchAll(/^```(\w+)\n(.*?)^```/gms)]
    .filter((match) => match[1] === language)
    .map((match) => match[2]);
}

/**
 * The arguments of each `crackle` command in a guide, in order, so that a test runs what the reader is told to.
 * `replacements` puts the test's own paths and addresses in place of whole arguments.
 */
export function commandsOf(page, replacements = {}) {
  const lines = blocksOf(page, 'sh').flatMap((block) => block.replaceAll('\\\n', ' ').split('\n'));
  return lines
    .filter((line) => line.startsWith('crackle '))
    .map((line) =>
      line
        .replace(/\s+#.*/, '')
        .match(/"[^"]*"|\S+/g)
        .slice(1),
    )
    .map((words) =>
      words.map((word) => word.replaceAll('"', '')).flatMap((word) => replacements[word] ?? word),
    );
}

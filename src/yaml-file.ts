import { readFileSync, statSync } from 'node:fs';
import { LineCounter, parseDocument, visit } from 'yaml';
import type { z } from 'zod';
import { CrackleError, type ErrorCode, messageOf } from './errors.ts';

const MAX_BYTES = 4 * 1024 * 1024;
const DECIMAL_COMMA = /^[-+]?\d+,\d+$/;
const MAYBE_THOUSANDS = /^[-+]?[1-9]\d{0,2},\d{3}$/;

/** Reads a YAML file that a user wrote, and checks it against a schema. */
export function readYaml<T>(path: string, schema: z.ZodType<T>, code: ErrorCode): T {
  const fail = (problem: string): never => {
    throw new CrackleError(code, `${path}: ${problem}`);
  };
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return fail('there is no such file.');
  if (stats.size > MAX_BYTES) return fail('it is over the limit of 4 MB for a YAML file.');

  const lineCounter = new LineCounter();
  // Text that was pasted from a web page or a mail has no-break spaces.
  const source = readFileSync(path, 'utf8').replace(/\r\n?/g, '\n').replaceAll('\u00a0', ' ');
  const document = parseDocument(source, { lineCounter, prettyErrors: false });
  const lineOf = (offset = 0): string => `line ${lineCounter.linePos(offset).line}`;
  for (const { pos, message } of document.errors) fail(`${lineOf(pos[0])} is not valid YAML: ${message}.`);

  let content: unknown;
  try {
    visit(document, {
      Scalar(_, scalar) {
        const text = String(scalar.value);
        if (scalar.type !== 'PLAIN' || !DECIMAL_COMMA.test(text)) return;
        const [decimal, whole] = [text.replace(',', '.'), text.replace(',', '')];
        if (MAYBE_THOUSANDS.test(text)) {
          throw new Error(
            `${lineOf(scalar.range?.[0])}: ${text} is ambiguous. Write ${decimal} or ${whole}.`,
          );
        }
        scalar.value = Number(decimal);
      },
    });
    content = document.toJS();
  } catch (error) {
    fail(messageOf(error));
  }
  const result = schema.safeParse(content ?? {}, { error: plainMessage });
  return result.success ? result.data : fail(describeIssue(result.error));
}

/** Says the usual slips in the terms of the file, where zod would speak of null, undefined and strings. */
export function plainMessage({ code, input, expected }: z.core.$ZodRawIssue): string | undefined {
  if (code !== 'invalid_type' && code !== 'invalid_union') return undefined;
  if (input === undefined) return 'it is missing';
  if (input === null) return 'it has no value';
  const isQuotedNumber = expected === 'number' && typeof input === 'string' && /^[-+]?[\d.]+$/.test(input);
  return isQuotedNumber ? `write the number ${input} without quotes` : undefined;
}

/** The first thing wrong with a value, after its YAML path. */
export function describeIssue({ issues: [issue] }: z.ZodError, under: readonly string[] = []): string {
  const path = [...under, ...issue.path].join('.');
  const message = issue.code === 'invalid_key' ? issue.issues[0].message : issue.message;
  return `${path && `${path}: `}${message.replace(/\.?$/, '.')}`;
}

import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { json } from 'node:stream/consumers';
import type { z } from 'zod';
import { Refusal } from '../../web/refusal.ts';
import { describeIssue } from '../../yaml-file.ts';

const MAX_BODY_BYTES = 16 * 1024;

export interface Reply {
  readonly status?: number;
  /** By default the body is plain text. */
  readonly headers?: OutgoingHttpHeaders;
  readonly body?: string;
}

export function jsonReply(value: unknown): Reply {
  return { headers: { 'content-type': 'application/json' }, body: JSON.stringify(value) };
}

export async function bodyOf<T>(request: IncomingMessage, schema: z.ZodType<T>): Promise<T> {
  if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES)) {
    throw new Refusal(413, `Give a Content-Length of at most ${MAX_BODY_BYTES} bytes.`);
  }
  const body = await json(request).catch(() => {
    throw new Refusal(400, 'The body is not JSON.');
  });
  return checked(schema, body);
}

export function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (!result.success) throw new Refusal(400, describeIssue(result.error));
  return result.data;
}

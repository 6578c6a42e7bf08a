/** The query keys that the routes share. A key that a route does not know is refused. */
import { z } from 'zod';
import { eventTimeUsOf } from '../../../records/event-time.ts';

/** About 1 MB of events. Pages five times as long raised the gateway's memory by over 100 MB. */
const MAX_PAGE = 1000;
/** Past the year 9999, and within the database's integers. */
export const MAX_TIME_US = 1e18;
/** A `+` that was not percent-encoded arrives as a space. */
const SPACE_BEFORE_ZONE = /(?<=:\d\d(?:\.\d+)?) (?=\d\d:?\d\d$)/;

const time = z.string().transform((text, context) => {
  const timeUs = eventTimeUsOf(text.replace(SPACE_BEFORE_ZONE, '+'));
  if (timeUs !== undefined && timeUs < MAX_TIME_US) return timeUs;
  context.addIssue(
    'Give a time such as 2026-03-01 or 2026-03-01T14:30:00+01:00, or seconds for undated data',
  );
  return z.NEVER;
});

export const names = z.strictObject({
  asset: z
    .string()
    .min(1, 'Give a name, or leave the key out')
    .optional()
    .describe('Only this asset. Without it, the whole site.'),
  sensor: z.string().optional().describe('Only the sensor of this name.'),
});

export const selection = names
  .extend({
    from: time.optional().describe('The first event time: ISO 8601 (UTC unless it has a zone), or seconds.'),
    to: time.optional().describe('The event time to stop before.'),
  })
  .refine(({ from = -Infinity, to = Infinity }) => from <= to, {
    path: ['to'],
    error: 'It lies before "from"',
  });

/** A selection by page. A cursor holds the `key` of a row. */
function pageBy<Key>(key: z.ZodType<Key>) {
  const cursor = z.string().transform((text, context) => {
    try {
      return key.parse(JSON.parse(Buffer.from(text, 'base64url').toString()));
    } catch {
      context.addIssue('Give the "next" of the page before');
      return z.NEVER;
    }
  });
  return selection.safeExtend({
    limit: z.coerce
      .number()
      .int()
      .min(1)
      .max(MAX_PAGE)
      .default(MAX_PAGE)
      .describe('The most rows in a page.'),
    cursor: cursor.optional().describe('The `next` of the page before. Keep the other keys as they were.'),
  });
}

const timeUs = z.number().min(-MAX_TIME_US).max(MAX_TIME_US).refine(Number.isInteger);

export const hitsPaging = pageBy(z.object({ timeUs, eventId: z.string() }));

export const paging = pageBy(z.object({ timeUs, seq: z.int() })).safeExtend({
  order: z.enum(['oldest', 'newest']).default('oldest').describe('Which come first.'),
});

export function cursorOf(key: object): string {
  return Buffer.from(JSON.stringify(key)).toString('base64url');
}

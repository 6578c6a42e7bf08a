/** Talks to the server. Paths are relative, so that a proxy may serve the dashboard under any prefix. */
import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../../errors.ts';
import { Refusal } from '../../refusal.ts';
import type { LoadEvent } from '../figures/event-dialog.tsx';

const POLL_MS = 1000;
const PATIENCE_MS = 5000;
/** A command waits for Kafka. */
const COMMAND_PATIENCE_MS = 30_000;
/** A screen waits so many times as long as its query took, and so leaves the history to others. */
const QUERY_REST = 5;

interface Polled<T> {
  /** The last answer, which stays when later requests fail. */
  readonly data?: T;
  readonly failure?: { readonly message: string; readonly needsLogin: boolean };
}

async function request(path: string, init: RequestInit): Promise<string> {
  const response = await fetch(`api/${path}`, init);
  const text = await response.text();
  if (!response.ok) throw new Refusal(response.status, text);
  return text;
}

function get(path: string): Promise<string> {
  return request(path, { signal: AbortSignal.timeout(PATIENCE_MS) });
}

export function post(path: string, body: object): Promise<string> {
  const headers = { 'content-type': 'application/json' };
  const signal = AbortSignal.timeout(COMMAND_PATIENCE_MS);
  return request(path, { method: 'POST', headers, body: JSON.stringify(body), signal });
}

export function withQuery(path: string, query: Record<string, string | number>): string {
  return `${path}?${new URLSearchParams(Object.entries(query).map(([key, value]) => [key, String(value)]))}`;
}

export const loadEvent: LoadEvent = async ({ asset, sensor, eventId }) =>
  JSON.parse(await get(withQuery('event', { asset, sensor, eventId })));

/** Asks again after each answer. An answer that has not changed draws nothing anew. */
export function usePolled<T>(path: string, everyMs: number | 'byCost' = POLL_MS): Polled<T> {
  const [polled, setPolled] = useState<Polled<T>>({});
  useEffect(() => {
    let isWanted = true;
    let timer: number | undefined;
    let lastText: string | undefined;
    const ask = async (): Promise<void> => {
      const startMs = performance.now();
      try {
        const text = await get(path);
        if (isWanted && text !== lastText) setPolled({ data: JSON.parse(text) });
        lastText = text;
      } catch (error) {
        const failure = {
          message: messageOf(error),
          needsLogin: error instanceof Refusal && error.status === 401,
        };
        if (isWanted) setPolled(({ data }) => ({ data, failure }));
        lastText = undefined;
      }
      const restMs =
        everyMs === 'byCost' ? Math.max(POLL_MS, QUERY_REST * (performance.now() - startMs)) : everyMs;
      if (isWanted) timer = window.setTimeout(ask, lastText === undefined ? POLL_MS : restMs);
    };
    ask();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [path]);
  return polled;
}

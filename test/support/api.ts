/** The real API over a real history of these records. */
import { expect } from 'vitest';
import { z } from 'zod';
import { servePlant } from './dashboard.ts';

export async function serveApi(records, options) {
  const served = await servePlant(options);
  await served.add(...records);
  const ask = (path, init) => fetch(`${served.url}/api/v1/${path}`, init);
  const description = await (await ask('openapi.json')).json();

  /** Every answer that a test gets must fit the published description. */
  async function get(path) {
    const response = await ask(path);
    const answer = await response.json();
    expect([response.status, answer.error]).toEqual([200, undefined]);
    const { responses } = description.paths[`/${path.split('?')[0]}`].get;
    return z.fromJSONSchema(responses[200].content['application/json'].schema).parse(answer);
  }

  async function pages(path, cursor) {
    const { rows, next } = await get(cursor ? `${path}&cursor=${cursor}` : path);
    return next ? [...rows, ...(await pages(path, next))] : rows;
  }
  return { ...served, description, ask, get, pages };
}

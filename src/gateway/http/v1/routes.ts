/** Declares a route once, for both its handling and its description, and keeps its queries within the limits. */
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import type { Selection } from '../../../records/selection.ts';
import type { Plant } from '../../../views/current/plant.ts';
import type { History, HistorySource } from '../../../views/history/history.ts';
import type { Series } from '../../../views/history/pages.ts';
import { sensorsIn } from '../../../views/history/queries.ts';
import { Refusal } from '../../../web/refusal.ts';
import { QueryQueue, wholeHistory } from '../../query-queue.ts';
import type { App } from '../app.ts';
import { pageOf } from './answer-schemas.ts';
import { cursorOf, type paging, type selection } from './query-schemas.ts';

const QUERIES_AT_ONCE = 2;
/** A client that takes none of its answer for this long is cut off. */
const STALL_MS = 10_000;

export interface Site {
  readonly plant: Plant;
  readonly history: HistorySource;
}

interface Route<Query, Answer> {
  readonly path: string;
  readonly summary: string;
  readonly query: z.ZodType<Query>;
  readonly answer: z.ZodType<Answer>;
  readonly type?: string;
  /** For a route that takes long, and would else keep the others waiting. */
  readonly queue?: QueryQueue;
}

type Selecting = z.output<typeof selection>;

const failure = (meaning: string) => z.object({ error: z.string() }).describe(meaning);
const FAILURES = {
  400: failure('The query is wrong.'),
  401: failure('There is no login, or a wrong one.'),
  404: failure('The site has no such asset, sensor, point or event.'),
  429: failure('Too many queries are waiting, or too many logins have failed.'),
  503: failure('The history is unavailable, or is still being built.'),
};

export class Routes {
  readonly #app: App;
  readonly #site: Site;
  readonly #queue = new QueryQueue(QUERIES_AT_ONCE);

  constructor(app: App, site: Site) {
    this.#app = app;
    this.#site = site;
  }

  /** A route that answers from memory, so it never waits for the history. */
  current<Query, Answer>(route: Route<Query, Answer>, answer: (query: Query) => NoInfer<Answer>): void {
    this.#app.get(route.path, { schema: schemaOf(route) }, ({ query }) => answer(query as Query));
  }

  past<Query extends object, Answer>(
    route: Route<Query, Answer>,
    answer: (history: History, selection: Selection, query: Query) => Promise<NoInfer<Answer>>,
  ): void {
    this.#app.get(route.path, { schema: schemaOf(route) }, async (request, reply) => {
      const query = request.query as Query;
      // Requests wait for a history that is catching up side by side, and not in turn.
      await wholeHistory(this.#site.history);
      // The turn lasts until the answer has left, so that slow clients cannot pile answers up in memory.
      await (route.queue ?? this.#queue).run(async () => {
        if (request.socket.destroyed) return void reply.hijack();
        const history = await wholeHistory(this.#site.history);
        const found = await answer(history, await this.#selectionOf(history, query), query);
        await sendWhole(reply.type(`${route.type ?? 'application/json'}; charset=utf-8`), found);
      });
    });
  }

  /** A route whose answer is a page of `rows`, with the cursor of the `next`. */
  paged<Query extends z.output<typeof paging>, Row>(
    route: Route<Query, Row>,
    seriesOf: (history: History, names: Selection, query: Query) => Series<NoInfer<Row>>,
  ): void {
    this.past(
      { ...route, answer: pageOf(route.answer) },
      async (history, { fromUs, toUs, ...names }, query) => {
        const { limit, cursor, order } = query;
        const read = seriesOf(history, names, query);
        const found = await read(
          { fromUs, toUs },
          { limit: limit + 1, after: cursor, newestFirst: order === 'newest' },
        );
        const last = found[limit - 1];
        return {
          rows: found.slice(0, limit).map(({ item }) => item),
          next: found.length > limit ? cursorOf({ timeUs: last.timeUs, seq: last.seq }) : null,
        };
      },
    );
  }

  /** A name that the site does not know is refused, so that a typing error cannot pass for a quiet sensor. */
  async #selectionOf(history: History, { asset, sensor, from, to }: Selecting): Promise<Selection> {
    const [assets, sensors] = [asset, sensor].map((name) => (name === undefined ? undefined : [name]));
    const { plant } = this.#site;
    const views = asset === undefined ? [plant.site, ...plant.assets.values()] : [plant.viewOf(asset)];
    const isLive = views.some((view) => view && (sensor === undefined || view.sensors.has(sensor)));
    if (!isLive && (await sensorsIn(history, { assets, sensors })).length === 0)
      throw unknown({ asset, sensor });
    return { assets, sensors, fromUs: from, toUs: to };
  }
}

/** Ends when the answer has left, or the client has. An answer that waits behind another on its socket hears of neither. */
async function sendWhole(reply: FastifyReply, answer: unknown): Promise<void> {
  const { socket } = reply.request;
  if (socket.destroyed) return void reply.hijack();
  const { promise: hasLeft, resolve } = Promise.withResolvers<unknown>();
  socket.setTimeout(STALL_MS).once('close', resolve);
  await Promise.race([reply.send(answer), hasLeft]).finally(() => socket.off('close', resolve));
}

export function unknown({ asset, sensor }: Selecting): Refusal {
  const names = Object.entries({ sensor, asset }).filter(([, name]) => name !== undefined);
  const named = names.map(([level, name]) => `${level} ${JSON.stringify(name)}`).join(' on the ');
  return new Refusal(404, `The site has no ${named}, or has not heard of it yet.`);
}

function schemaOf({ path, summary, query, answer, type = 'application/json' }: Route<unknown, unknown>) {
  return {
    summary,
    operationId: path.slice(1).replace(/\W(.)/g, (_, first: string) => first.toUpperCase()),
    querystring: query,
    response: { 200: { description: summary, content: { [type]: { schema: answer } } }, ...FAILURES },
  };
}

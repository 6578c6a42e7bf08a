/**
 * Confluent framing: a zero byte and a schema's id in a registry, in place of the single-object header.
 * Messages are reframed on their way to and from the brokers, so the rest of Crackle knows one encoding.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { CrackleError, messageOf } from '../../errors.ts';
import { avroTypes } from '../../records/avro-types.ts';
import { HEADER_BYTES, headerOf, learnSchema } from '../codec.ts';
import { clientError, isClientError, type Patience, type Rd } from './client.ts';
import { basicAuthorization, loginOf } from './security.ts';

const FRAME_BYTES = 5;
const ANSWER_MS = 3000;
const TOO_MANY_REQUESTS = 429;
const FIRST_PAUSE_MS = 100;
const MAX_KNOWN_IDS = 10_000;

type Answer = { status: number; ok: boolean; text: string; retryAfterMs: number };

export class SchemaRegistry {
  readonly #url: string;
  readonly #patience: Patience;
  readonly #login: Record<string, string>;
  /** By the hex of a single-object header. */
  readonly #frames = new Map<string, Buffer>();
  /** By id. Null for one that is unknown, or no schema of Crackle's. */
  readonly #headers = new Map<number, Buffer | null>();

  /** The registry that the environment names, if any, once it has every schema under its record's name. */
  static async open(patience: Patience): Promise<SchemaRegistry | undefined> {
    const url = process.env.CRACKLE_REGISTRY_URL;
    if (!url) return undefined;
    if (!/^https?:\/\/[^@\s]+$/.test(url) || !URL.canParse(url)) {
      throw new CrackleError('usage', 'CRACKLE_REGISTRY_URL is http(s)://HOST:PORT[/PATH], without a login.');
    }
    const registry = new SchemaRegistry(url.replace(/\/$/, ''), patience);
    try {
      for (const type of avroTypes.values()) {
        await registry.#register(
          `${type.name}`,
          JSON.stringify(type.schema({ exportAttrs: true })),
          headerOf(type),
        );
      }
    } catch (cause) {
      throw isClientError(cause)
        ? new CrackleError('broker', `Cannot start: ${cause.message}.`, { cause })
        : cause;
    }
    return registry;
  }

  private constructor(url: string, patience: Patience) {
    const login = loginOf('CRACKLE_REGISTRY');
    this.#url = url;
    this.#patience = patience;
    this.#login = login ? { authorization: basicAuthorization(login) } : {};
  }

  /** What an earlier version encoded, as in a spool, keeps its header. Every reader takes both framings. */
  frame(value: Buffer): Buffer {
    const frame = this.#frames.get(value.toString('hex', 0, HEADER_BYTES));
    return frame ? Buffer.concat([frame, value.subarray(HEADER_BYTES)]) : value;
  }

  async unframe(messages: readonly Rd.Message[]): Promise<void> {
    for (const message of messages) {
      const { value } = message;
      if (!value || value.length < FRAME_BYTES || value[0] !== 0) continue;
      const id = value.readUInt32BE(1);
      const header = this.#headers.has(id) ? this.#headers.get(id) : await this.#lookUp(id);
      if (header) message.value = Buffer.concat([header, value.subarray(FRAME_BYTES)]);
    }
  }

  async #register(subject: string, schema: string, header: Buffer): Promise<void> {
    // Looking first lets a login that may only read get by.
    const { id } =
      (await this.#ask(`/subjects/${subject}`, { schema })) ??
      (await this.#ask(`/subjects/${subject}/versions`, { schema })) ??
      {};
    if (id === undefined) {
      throw new CrackleError('broker', `${this.#url} is no schema registry. Check CRACKLE_REGISTRY_URL.`);
    }
    const frame = Buffer.alloc(FRAME_BYTES);
    frame.writeUInt32BE(id, 1);
    this.#frames.set(header.toString('hex'), frame);
    this.#headers.set(id, header);
  }

  async #lookUp(id: number): Promise<Buffer | null> {
    const found = id < 2 ** 31 ? await this.#ask(`/schemas/ids/${id}`) : undefined;
    let header: Buffer | null = null;
    try {
      header = learnSchema(JSON.parse(found?.schema ?? ''));
    } catch {
      // The message stays as it is, and its reader reports it.
    }
    if (this.#headers.size < MAX_KNOWN_IDS) this.#headers.set(id, header);
    return header;
  }

  /** Undefined for what the registry does not have. An outage is thrown like one of the brokers. */
  async #ask(path: string, body?: object): Promise<{ id?: number; schema?: string } | undefined> {
    const { status, ok, text } = await this.#inTurn(path, body);
    if (status >= 500 || status === TOO_MANY_REQUESTS) throw this.#away(`status ${status}`);
    if (status === 404 || (ok && !text.trimStart().startsWith('{'))) return undefined;
    if (ok) return JSON.parse(text);
    const advice =
      status === 401 || status === 403
        ? 'Check CRACKLE_REGISTRY_USERNAME and its password.'
        : text.slice(0, 300);
    throw new CrackleError(
      'broker',
      `The schema registry refused ${this.#url}${path} with status ${status}. ${advice}`,
    );
  }

  /** Asks again while the registry says that there are too many requests, and no sooner than it says. */
  async #inTurn(path: string, body?: object): Promise<Answer> {
    const { limitMs, signal } = this.#patience;
    const deadlineMs = performance.now() + limitMs;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs *= 2) {
      const answer = await this.#request(path, body);
      const leftMs = deadlineMs - performance.now();
      if (answer.status !== TOO_MANY_REQUESTS || leftMs <= 0) return answer;
      // Workers that started together should not all come back together.
      const waitMs = answer.retryAfterMs + pauseMs * (1 + Math.random());
      await sleep(Math.min(waitMs, leftMs), undefined, { signal });
    }
  }

  async #request(path: string, body?: object): Promise<Answer> {
    try {
      const response = await fetch(this.#url + path, {
        method: body ? 'POST' : 'GET',
        body: JSON.stringify(body),
        headers: { 'content-type': 'application/vnd.schemaregistry.v1+json', ...this.#login },
        redirect: 'manual',
        signal: AbortSignal.timeout(ANSWER_MS),
      });
      const retryAfterMs = 1000 * Math.max(0, Number(response.headers.get('retry-after')) || 0);
      return { status: response.status, ok: response.ok, text: await response.text(), retryAfterMs };
    } catch (error) {
      throw this.#away(messageOf((error as Error).cause ?? error));
    }
  }

  #away(reason: string): Error {
    return clientError('ERR__TRANSPORT', `the schema registry at ${this.#url} does not answer (${reason})`);
  }
}

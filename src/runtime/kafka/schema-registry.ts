/**
 * Confluent framing: a zero byte and a schema's id in a registry, in place of the single-object header.
 * Messages are reframed on their way to and from the brokers, so the rest of Crackle knows one encoding.
 */
import { CrackleError, messageOf } from '../../errors.ts';
import { avroTypes } from '../../records/avro-types.ts';
import { HEADER_BYTES, headerOf, learnSchema } from '../codec.ts';
import { clientError, isClientError, type Rd } from './client.ts';
import { loginOf } from './security.ts';

const FRAME_BYTES = 5;
const ANSWER_MS = 3000;
const MAX_KNOWN_IDS = 10_000;

export class SchemaRegistry {
  readonly #url: string;
  readonly #login: Record<string, string>;
  /** By the hex of a single-object header. */
  readonly #frames = new Map<string, Buffer>();
  /** By id. Null for one that is unknown, or no schema of Crackle's. */
  readonly #headers = new Map<number, Buffer | null>();

  /** The registry that the environment names, if any, once it has every schema under its record's name. */
  static async open(): Promise<SchemaRegistry | undefined> {
    const url = process.env.CRACKLE_REGISTRY_URL;
    if (!url) return undefined;
    if (!/^https?:\/\/[^@\s]+$/.test(url) || !URL.canParse(url)) {
      throw new CrackleError('usage', 'CRACKLE_REGISTRY_URL is http(s)://HOST:PORT[/PATH], without a login.');
    }
    const registry = new SchemaRegistry(url.replace(/\/$/, ''));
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

  private constructor(url: string) {
    const login = loginOf('CRACKLE_REGISTRY');
    this.#url = url;
    this.#login = login
      ? { authorization: `Basic ${Buffer.from(`${login.username}:${login.password}`).toString('base64')}` }
      : {};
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
    const away = (reason: string): Error =>
      clientError('ERR__TRANSPORT', `the schema registry at ${this.#url} does not answer (${reason})`);
    const { status, ok, text } = await fetch(this.#url + path, {
      method: body ? 'POST' : 'GET',
      body: JSON.stringify(body),
      headers: { 'content-type': 'application/vnd.schemaregistry.v1+json', ...this.#login },
      redirect: 'manual',
      signal: AbortSignal.timeout(ANSWER_MS),
    })
      .then(async (response) => ({ status: response.status, ok: response.ok, text: await response.text() }))
      .catch((error: Error) => Promise.reject(away(messageOf(error.cause ?? error))));
    if (status >= 500) throw away(`status ${status}`);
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
}

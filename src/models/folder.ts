/** A model as it is stored: a manifest and the files that it lists, held in memory. */
import { createHash } from 'node:crypto';
import { z } from 'zod';
import { CrackleError } from '../errors.ts';
import { sensorKey } from '../records/stream.ts';

export const MANIFEST_FILE = 'manifest.json';
const FORMAT_VERSION = 2;

const section = z.record(z.string(), z.unknown());

/** What both kinds of model say about themselves. Each kind checks the inside of its own sections. */
const description = z.object({
  kind: z.enum(['states', 'classifier']),
  task: z.string(),
  /** How an event becomes the network's input. */
  preprocessing: section,
  /** How the network's output becomes a result: centroids and ranks, or classes. */
  outputs: section,
  /** The settings of the training, with its seed. */
  training: section,
  scores: section,
  /** One value per epoch, by name. */
  curves: z.record(z.string(), z.array(z.number())),
  trainedOn: z.object({
    events: z.int(),
    sensors: z.array(z.object({ asset: z.string(), sensor: z.string(), events: z.int() })),
  }),
});

const manifest = description.extend({
  /** The SHA-256 of each file. A name is never a path, so it cannot leave the folder. */
  files: z.record(z.string().regex(/^\w[\w.-]*$/), z.string()),
});

const envelope = z.looseObject({ id: z.string(), formatVersion: z.int() });

type ModelDescription = z.infer<typeof description>;
export type Manifest = z.infer<typeof manifest>;

export interface ModelFolder {
  /** The hash of the manifest, which holds the hash of every other file. */
  readonly id: string;
  readonly manifest: Manifest;
  /** Every file by name, the manifest among them. */
  readonly files: ReadonlyMap<string, Uint8Array>;
}

/** Seals a trained model. The description must be plain JSON, and hold nothing from the clock or the machine. */
export function packModel(about: ModelDescription, files: Record<string, Uint8Array>): ModelFolder {
  const hashes = Object.fromEntries(Object.entries(files).map(([name, bytes]) => [name, sha256(bytes)]));
  const content = { formatVersion: FORMAT_VERSION, ...description.parse(about), files: hashes };
  const text = `${JSON.stringify({ id: idOf(content), ...content }, null, 2)}\n`;
  return unpackModel('The new model', (name) => (name === MANIFEST_FILE ? Buffer.from(text) : files[name]));
}

/** Gathers and checks a stored model. `where` names it in errors; `read` gives undefined for a missing file. */
export function unpackModel(where: string, read: (name: string) => Uint8Array | undefined): ModelFolder {
  const damaged = (what: string): CrackleError =>
    new CrackleError('model', `${where} is damaged: ${what}. Copy the model again, or train it anew.`);
  const manifestBytes = read(MANIFEST_FILE);
  if (!manifestBytes) {
    throw new CrackleError(
      'model',
      `${where} is not a model: it has no ${MANIFEST_FILE}. Give the folder that "crackle train" wrote.`,
    );
  }
  const stored = parseEnvelope(manifestBytes);
  if (!stored) throw damaged(`its ${MANIFEST_FILE} cannot be read`);
  const { id, ...content } = stored;
  if (content.formatVersion > FORMAT_VERSION) {
    throw new CrackleError(
      'model',
      `${where} has model format ${content.formatVersion}, and this Crackle reads up to ${FORMAT_VERSION}. Update Crackle.`,
    );
  }
  const checked = manifest.safeParse(content);
  if (!checked.success || idOf(content) !== id)
    throw damaged(`its ${MANIFEST_FILE} has changed since training`);

  const files = new Map([[MANIFEST_FILE, manifestBytes]]);
  for (const [name, hash] of Object.entries(checked.data.files)) {
    const bytes = read(name);
    if (!bytes) throw damaged(`${name} is missing`);
    if (sha256(bytes) !== hash) throw damaged(`${name} has changed since training`);
    files.set(name, bytes);
  }
  return { id, manifest: checked.data, files };
}

/** The manifest as one kind of model needs it. */
export function manifestAs<T>(folder: ModelFolder, schema: z.ZodType<T>): T {
  const result = schema.safeParse(folder.manifest);
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues;
  throw unusable(folder, `${path.join('.')}: ${message}`);
}

export function fileOf(folder: ModelFolder, name: string): Uint8Array {
  const bytes = folder.files.get(name);
  if (!bytes) throw unusable(folder, `it has no ${name}`);
  return bytes;
}

/** The `trainedOn` section for these events. */
export function provenanceOf(events: Iterable<{ asset: string; sensor: string }>): Manifest['trainedOn'] {
  const sensors = new Map<string, Manifest['trainedOn']['sensors'][number]>();
  let count = 0;
  for (const { asset, sensor } of events) {
    const key = sensorKey({ asset, sensor });
    sensors.set(key, { asset, sensor, events: (sensors.get(key)?.events ?? 0) + 1 });
    count++;
  }
  return { events: count, sensors: [...sensors.values()] };
}

function unusable({ id }: ModelFolder, why: string): CrackleError {
  return new CrackleError('model', `Model ${id} cannot be used (${why}). Train it anew.`);
}

function parseEnvelope(bytes: Uint8Array): z.infer<typeof envelope> | undefined {
  try {
    const parsed = JSON.parse(new TextDecoder().decode(bytes));
    envelope.parse(parsed);
    return parsed;
  } catch {
    return undefined;
  }
}

/** Hashes the values and not the text, so that a checkout that changes line ends keeps the id. */
function idOf(content: object): string {
  return sha256(JSON.stringify(content)).slice(0, 16);
}

function sha256(data: Uint8Array | string): string {
  return createHash('sha256').update(data).digest('hex');
}

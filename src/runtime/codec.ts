/** Avro single-object encoding: two marker bytes, the schema's fingerprint, then the record. */
import { readdirSync, readFileSync } from 'node:fs';
import avro from 'avsc';
import { CrackleError, messageOf } from '../errors.ts';
import { packageFile } from '../package-files.ts';
import { avroType, avroTypes } from '../records/avro-types.ts';
import type { AnyRecord } from '../records/generated.ts';

const MARKER = 0xc301;
export const HEADER_BYTES = 10;

const headers = new Map([...avroTypes.values()].map((type) => [type, headerOf(type)]));
/** How to read what each known schema wrote, by its fingerprint. Today's schemas need no resolver. */
const readers = new Map<bigint, { type: avro.Type; resolver?: avro.Resolver }>(
  [...headers].map(([type, header]) => [header.readBigUInt64LE(2), { type }]),
);
let hasHistory = false;

let scratch = Buffer.allocUnsafeSlow(512 * 1024);

export function encodeRecord(record: AnyRecord): Buffer {
  return Buffer.from(encodeBriefly(record));
}

/** The next record overwrites the bytes. */
export function encodeBriefly(record: AnyRecord): Buffer {
  const message = encodeInto(record, scratch);
  if (message) return message;
  scratch = Buffer.allocUnsafeSlow(2 * scratch.length);
  return encodeBriefly(record);
}

/** Encodes at the start of a buffer, and gives that part of it, or nothing if the record does not fit. */
export function encodeInto(record: AnyRecord, buffer: Buffer): Buffer | undefined {
  const type = avroType(record.kind);
  const end = type.encode(record, buffer, HEADER_BYTES);
  if (end < 0) return undefined;
  headers.get(type)?.copy(buffer);
  return buffer.subarray(0, end);
}

export function decodeRecord(message: Buffer): AnyRecord {
  if (message.length < HEADER_BYTES || message.readUInt16BE(0) !== MARKER) {
    const framed =
      message[0] === 0 ? ", nor does a registry at CRACKLE_REGISTRY_URL know it as Crackle's" : '';
    throw new CrackleError('record', `The message is not in Avro single-object encoding${framed}.`);
  }
  const { type, resolver } = readers.get(message.readBigUInt64LE(2)) ?? earlierReader(message) ?? {};
  if (!type) {
    const fingerprint = message.toString('hex', 2, HEADER_BYTES);
    throw new CrackleError(
      'record',
      `No schema of this version of Crackle has the fingerprint ${fingerprint}.`,
    );
  }
  try {
    return type.fromBuffer(message.subarray(HEADER_BYTES), resolver);
  } catch (cause) {
    throw new CrackleError('record', `The message is not a whole ${type.name}: ${messageOf(cause)}.`, {
      cause,
    });
  }
}

/** Makes what another version of a schema wrote readable, and gives its header. Throws if it cannot be read. */
export function learnSchema(schema: avro.Schema): Buffer {
  const writer = avro.Type.forSchema(schema);
  const header = headerOf(writer);
  const type = [...avroTypes.values()].find(({ name }) => name === writer.name);
  if (!type) throw new CrackleError('record', `Crackle has no record ${writer.name}.`);
  const fingerprint = header.readBigUInt64LE(2);
  if (!readers.has(fingerprint)) readers.set(fingerprint, { type, resolver: type.createResolver(writer) });
  return header;
}

/** schemas/history holds the schemas of every release. Most processes never need them. */
function earlierReader(message: Buffer): ReturnType<typeof readers.get> {
  if (hasHistory) return undefined;
  hasHistory = true;
  const folder = packageFile('schemas/history');
  for (const file of readdirSync(folder)) {
    for (const line of readFileSync(`${folder}/${file}`, 'utf8').trim().split('\n'))
      learnSchema(JSON.parse(line));
  }
  return readers.get(message.readBigUInt64LE(2));
}

/** The fingerprint is CRC-64-AVRO of the schema's canonical form. avsc offers only cryptographic ones. */
export function headerOf(type: avro.Type): Buffer {
  const polynomial = 0xc15d213aa4d7a795n;
  let crc = polynomial;
  for (const byte of Buffer.from(JSON.stringify(type.schema()))) {
    crc ^= BigInt(byte);
    for (let bit = 0; bit < 8; bit++) crc = (crc >> 1n) ^ (crc & 1n ? polynomial : 0n);
  }
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt16BE(MARKER);
  header.writeBigUInt64LE(crc, 2);
  return header;
}

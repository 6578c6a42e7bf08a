/** Avro single-object encoding: two marker bytes, the schema's fingerprint, then the record. */
import type avro from 'avsc';
import { CrackleError, messageOf } from '../errors.ts';
import { avroType, avroTypes } from '../records/avro-types.ts';
import type { AnyRecord } from '../records/generated.ts';

const MARKER = 0xc301;
const HEADER_BYTES = 10;

const headers = new Map([...avroTypes.values()].map((type) => [type, headerOf(type)]));
const typesByFingerprint = new Map([...headers].map(([type, header]) => [header.readBigUInt64LE(2), type]));

let scratch = Buffer.allocUnsafeSlow(512 * 1024);

export function encodeRecord(record: AnyRecord): Buffer {
  const type = avroType(record.kind);
  const end = type.encode(record, scratch, HEADER_BYTES);
  if (end < 0) {
    // avsc answers with the number of bytes that did not fit.
    scratch = Buffer.allocUnsafeSlow(scratch.length - end);
    return encodeRecord(record);
  }
  headers.get(type)?.copy(scratch);
  return Buffer.from(scratch.subarray(0, end));
}

export function decodeRecord(message: Buffer): AnyRecord {
  if (message.length < HEADER_BYTES || message.readUInt16BE(0) !== MARKER) {
    throw new CrackleError('record', 'The message is not in Avro single-object encoding.');
  }
  const type = typesByFingerprint.get(message.readBigUInt64LE(2));
  if (!type) {
    const fingerprint = message.toString('hex', 2, HEADER_BYTES);
    throw new CrackleError(
      'record',
      `No schema of this version of Crackle has the fingerprint ${fingerprint}.`,
    );
  }
  try {
    return type.fromBuffer(message.subarray(HEADER_BYTES));
  } catch (cause) {
    throw new CrackleError('record', `The message is not a whole ${type.name}: ${messageOf(cause)}.`, {
      cause,
    });
  }
}

/** The fingerprint is CRC-64-AVRO of the schema's canonical form. avsc offers only cryptographic ones. */
function headerOf(type: avro.Type): Buffer {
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

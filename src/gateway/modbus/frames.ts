/** Modbus TCP as far as reading registers needs it: MBAP frames, and function codes 3 and 4. */

const HEADER_BYTES = 7;
const MAX_PDU_BYTES = 253;
const MAX_REGISTERS = 125;
const READ_FUNCTIONS = [3, 4];

export const EXCEPTIONS = { illegalFunction: 1, illegalAddress: 2, illegalValue: 3, noSuchUnit: 11 } as const;

/** Gives the registers, or the code of an exception. */
export type ReadRegisters = (unit: number, address: number, count: number) => Buffer | number;

/** Answers the whole requests in these bytes. Null if they are not Modbus, after which no frame can be found. */
export function answer(bytes: Buffer, read: ReadRegisters): { replies: Buffer[]; rest: Buffer } | null {
  const replies: Buffer[] = [];
  let rest = bytes;
  while (rest.length >= HEADER_BYTES) {
    // The length counts the unit's byte too.
    const pduBytes = rest.readUInt16BE(4) - 1;
    if (rest.readUInt16BE(2) !== 0 || pduBytes < 1 || pduBytes > MAX_PDU_BYTES) return null;
    if (rest.length < HEADER_BYTES + pduBytes) break;
    const pdu = replyTo(rest[6], rest.subarray(HEADER_BYTES, HEADER_BYTES + pduBytes), read);
    const reply = Buffer.concat([rest.subarray(0, HEADER_BYTES), pdu]);
    reply.writeUInt16BE(pdu.length + 1, 4);
    replies.push(reply);
    rest = rest.subarray(HEADER_BYTES + pduBytes);
  }
  return { replies, rest };
}

function replyTo(unit: number, request: Buffer, read: ReadRegisters): Buffer {
  const [functionCode] = request;
  const refusal = (exception: number): Buffer => Buffer.of(functionCode | 0x80, exception);
  if (!READ_FUNCTIONS.includes(functionCode)) return refusal(EXCEPTIONS.illegalFunction);
  const count = request.length === 5 ? request.readUInt16BE(3) : 0;
  if (count < 1 || count > MAX_REGISTERS) return refusal(EXCEPTIONS.illegalValue);
  const registers = read(unit, request.readUInt16BE(1), count);
  if (typeof registers === 'number') return refusal(registers);
  return Buffer.concat([Buffer.of(functionCode, registers.length), registers]);
}

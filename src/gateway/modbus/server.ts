import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import type { Address } from '../../address.ts';
import type { Plant } from '../../views/current/plant.ts';
import { readingsOf } from '../../views/current/readings.ts';
import { subjectNamed } from '../../views/current/subjects.ts';
import { cannotListen, type Service, urlOf } from '../service.ts';
import { answer, EXCEPTIONS, type ReadRegisters } from './frames.ts';
import { BLOCK_REGISTERS, BLOCKS_PER_UNIT, blockOf } from './registers.ts';
import type { Slots } from './slots.ts';

const MAX_CONNECTIONS = 256;
const KEEPALIVE_MS = 30_000;

/** Serves the plant over Modbus TCP. Nothing can be written. */
export async function serveModbus(plant: Plant, slots: Slots, address: Address): Promise<Service> {
  const read = registerReader(plant, slots);
  const sockets = new Set<Socket>();
  const server = createServer(
    { noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEPALIVE_MS },
    (socket) => {
      let pending: Buffer = Buffer.alloc(0);
      sockets.add(socket);
      socket.on('close', () => sockets.delete(socket));
      socket.on('error', () => socket.destroy());
      socket.on('drain', () => socket.resume());
      socket.on('data', (bytes: Buffer) => {
        const answered = answer(Buffer.concat([pending, bytes]), read);
        if (!answered) return void socket.destroy();
        pending = answered.rest;
        if (!socket.write(Buffer.concat(answered.replies))) socket.pause();
      });
    },
  );
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(address), 'listening').catch((cause: unknown) => {
    throw cannotListen('Modbus', address, cause);
  });
  return {
    url: urlOf('modbus', { ...address, port: (server.address() as AddressInfo).port }),
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

function registerReader(plant: Plant, slots: Slots): ReadRegisters {
  const block = (index: number): Buffer => {
    const subject =
      index < slots.blocks.length ? subjectNamed(plant, JSON.parse(slots.blocks[index])) : undefined;
    return blockOf(subject ? readingsOf(subject, Date.now()) : [], slots);
  };
  return (unit, address, count) => {
    // Over TCP, 0 and 255 mean the device itself.
    const firstBlock = unit === 0 || unit === 255 ? 0 : (unit - 1) * BLOCKS_PER_UNIT;
    if (firstBlock >= slots.blocks.length) return EXCEPTIONS.noSuchUnit;
    if (address + count > BLOCKS_PER_UNIT * BLOCK_REGISTERS) return EXCEPTIONS.illegalAddress;
    const start = address % BLOCK_REGISTERS;
    const blocks = Array.from({ length: Math.ceil((start + count) / BLOCK_REGISTERS) }, (_, step) =>
      block(firstBlock + Math.floor(address / BLOCK_REGISTERS) + step),
    );
    return Buffer.concat(blocks).subarray(2 * start, 2 * (start + count));
  };
}

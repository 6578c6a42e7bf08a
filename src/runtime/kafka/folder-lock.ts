import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { realpathSync, rmSync } from 'node:fs';
import { connect, createServer, type Server } from 'node:net';
import { CrackleError } from '../../errors.ts';

/**
 * Claims a broker's folder. Kafka's own lock comes too late: a second node has damaged the metadata log by then.
 * This one is a listening socket, which the system closes however its holders end.
 */
export async function lockFolder(folder: string): Promise<Server> {
  // The path of a socket must be short, so it cannot be in the folder itself.
  const path = `/tmp/crackle-${createHash('sha256').update(realpathSync(folder)).digest('hex').slice(0, 32)}.lock`;
  const probe = connect(path);
  const isHeld = await once(probe, 'connect').then(
    () => true,
    ({ code }: NodeJS.ErrnoException) => code !== 'ENOENT' && code !== 'ECONNREFUSED',
  );
  probe.destroy();
  if (isHeld) {
    throw new CrackleError('broker', `Another broker is using ${folder}. Stop it, or choose another --data.`);
  }
  rmSync(path, { force: true });
  const lock = createServer((socket) => socket.destroy()).listen(path);
  await once(lock, 'listening');
  return lock.unref();
}

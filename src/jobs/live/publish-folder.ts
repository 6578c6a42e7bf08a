import { statSync } from 'node:fs';
import { watchFolder } from '../../daq/live/watched-folder.ts';
import { CrackleError } from '../../errors.ts';
import { sensorKey } from '../../records/stream.ts';
import { Edge } from '../../runtime/edge-runner.ts';
import { withLiveProducer } from '../../runtime/kafka/live-producer.ts';
import { type LivePublication, untilStopped } from './live-publication.ts';

interface FolderPublication extends LivePublication {
  readonly folder: string;
  readonly settleS: number;
}

/** Publishes each file that a DAQ finishes in a folder, until stopped. It needs no spool, as the files wait. */
export async function publishFolder(publication: FolderPublication): Promise<void> {
  const { folder, source, input, reporter } = publication;
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new CrackleError('input', `There is no folder ${folder} to watch.`);
  }
  const onAway = (reason: string): void => reporter.warn(`${reason} The files wait in ${folder}.`);
  const work = withLiveProducer({ ...publication, onAway }, async (producer) => {
    const edge = new Edge(publication.detectWith, producer.notes);
    for await (const { records, notes } of watchFolder(
      { ...input, ...publication, name: source },
      producer.notes,
    )) {
      await producer.claim(records.map(sensorKey));
      const parcel = await edge.parcel(records);
      await producer.deliver(parcel, new Map([...notes, ...edge.takeNotes()]));
    }
  });
  await untilStopped(work);
}

import { join } from 'node:path';
import { addAbortSignal, type Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { rawLayout } from '../../daq/formats/raw.ts';
import { type FrameLayout, numberedSensors } from '../../daq/frames.ts';
import { loadSourceSettings } from '../../daq/inputs.ts';
import { Overflow } from '../../daq/live/overflow.ts';
import { openRawStream } from '../../daq/live/raw-stream.ts';
import { type Run, recordsOf } from '../../daq/records.ts';
import { CrackleError, messageOf } from '../../errors.ts';
import { sensorKey } from '../../records/stream.ts';
import { Edge } from '../../runtime/edge-runner.ts';
import { withLiveProducer } from '../../runtime/kafka/live-producer.ts';
import { Spool } from '../../runtime/spool.ts';
import { userFolder } from '../../runtime/user-folder.ts';
import { type LivePublication, untilStopped } from './live-publication.ts';

const POLL_MS = 20;
/** How long a stop waits for the brokers before it leaves the rest in the spool. */
const LAST_DELIVERY_MS = 2000;
/** A full spool takes records again at this share of its size, so that there are few gaps and not many. */
const RESUME_SHARE = 0.9;
/** Samples this far ahead of the clock are read from a file, which can wait for the brokers. */
const PLAYBACK_LEAD_US = 10e6;
const PLAYBACK_BACKLOG_BYTES = 16 * 1024 * 1024;
const LAST_PARCEL = 'last parcel';

export interface StreamPublication extends LivePublication {
  /** Each is a run of its own: standard input, or one connection after another. */
  streams(signal: AbortSignal): AsyncIterable<Readable> | Iterable<Readable>;
  /** By default a folder for this source among the user's data. */
  readonly spool?: string;
  readonly spoolBytes: number;
}

/** Publishes raw samples as they come, through a spool, until their streams end or it is stopped. */
export async function publishStreams(publication: StreamPublication): Promise<void> {
  const { namespace, source, input, reporter } = publication;
  const layout = rawLayout(input, reporter);
  const { wiring } = (await loadSourceSettings(input))(source);
  // An undeclared channel is refused now, and not when the DAQ first sends.
  const sensors = numberedSensors(layout.channels).flatMap((channel) =>
    wiring ? (wiring(channel) ?? []) : { asset: source, sensor: channel },
  );
  const folder =
    publication.spool ?? join(userFolder('state'), namespace, `${encodeURIComponent(source)}.spool`);
  const spool = new Spool(folder, reporter);
  const failed = new AbortController();
  const stopped = AbortSignal.any([publication.signal, failed.signal]);
  const giveUp = new AbortController();
  stopped.addEventListener('abort', () => setTimeout(() => giveUp.abort(), LAST_DELIVERY_MS).unref());

  let isFilling = true;
  const filling = untilStopped(
    fill(spool, layout, wiring, { ...publication, spool: folder, signal: stopped }),
  ).finally(() => {
    isFilling = false;
  });
  const onAway = (reason: string): void => reporter.warn(`${reason} Records wait in ${folder}.`);
  const draining = withLiveProducer({ ...publication, signal: giveUp.signal, onAway }, async (producer) => {
    await producer.claim(sensors.map(sensorKey));
    spool.removeThrough(producer.notes.get(LAST_PARCEL));
    while (isFilling || spool.bytes > 0) {
      const next = spool.peek();
      if (next) await producer.deliver(next.parcel, new Map([[LAST_PARCEL, next.id]]));
      else await sleep(POLL_MS);
      spool.removeThrough(next?.id);
    }
  });
  await Promise.all(
    [filling, untilStopped(draining)].map((work) => work.catch((error) => failed.abort(error))),
  );
  try {
    spool.save();
  } catch (error) {
    failed.signal.throwIfAborted();
    throw new CrackleError('output', `Records that were not sent yet are lost. ${messageOf(error)}`, {
      cause: error,
    });
  }
  if (spool.bytes > 0)
    reporter.info(`What is not sent yet is in ${folder}, and goes first at the next start.`);
  failed.signal.throwIfAborted();
}

async function fill(
  spool: Spool,
  layout: FrameLayout,
  wiring: Run['wiring'],
  publication: StreamPublication,
): Promise<void> {
  const { source, spoolBytes, signal, reporter } = publication;
  const edge = new Edge(publication.detectWith);
  const overflow = new Overflow();
  let isFull = false;
  for await (const stream of publication.streams(signal)) {
    const recording = await openRawStream(addAbortSignal(signal, stream), layout, reporter);
    if (!recording) continue;
    const runId = new Date(recording.startUs / 1000).toISOString();
    for await (const record of recordsOf(recording, { asset: source, runId, wiring }, reporter)) {
      const canWait = record.timeUs > Date.now() * 1000 + PLAYBACK_LEAD_US;
      const backlogBytes = Math.min(PLAYBACK_BACKLOG_BYTES, RESUME_SHARE * spoolBytes);
      while (canWait && spool.bytes > backlogBytes && !signal.aborted) await sleep(POLL_MS);

      const wasFull: boolean = isFull;
      isFull = spool.isBlocked || spool.bytes >= spoolBytes * (wasFull ? RESUME_SHARE : 1);
      if (isFull && !wasFull)
        reporter.warn(
          `the spool is full (${publication.spool}). Samples are dropped, and a gap will mark them.`,
        );
      if (wasFull && !isFull)
        reporter.warn('the spool has room again. The dropped samples are marked as a gap.');
      spool.add(await edge.parcel(overflow.admit(record, !isFull)));
    }
  }
}

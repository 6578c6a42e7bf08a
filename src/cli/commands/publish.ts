import { basename, resolve } from 'node:path';
import { Command, Option } from 'commander';
import { parseAddress } from '../../address.ts';
import { CrackleError } from '../../errors.ts';
import type { LivePublication } from '../../jobs/live/live-publication.ts';
import type { StreamPublication } from '../../jobs/live/publish-streams.ts';
import { addInputOptions, type InputFlags, inputOptionsOf } from '../input-options.ts';
import {
  brokersOption,
  example,
  namespaceOption,
  paceOption,
  partitionsOption,
  positiveNumber,
  topologyOption,
} from '../options.ts';
import { terminal } from '../reporter.ts';
import { stopSignal } from '../signals.ts';

interface Flags extends InputFlags {
  brokers: string;
  namespace: string;
  partitions?: number;
  pace?: number;
  detect?: boolean;
  topology: string;
  watch?: string;
  connect?: string;
  listen?: string;
  settle: number;
  spool?: string;
  spoolMb: number;
}

type Publication = Flags & Omit<LivePublication, 'source'>;

const live = (flags: string, description: string): Option =>
  new Option(flags, description).helpGroup('Live:');

export const publishCommand = addInputOptions(
  new Command('publish')
    .description('send recordings, or the live signal of a DAQ, to Kafka')
    .argument('[input...]', 'files or folders, or - for raw samples on standard input')
    .addOption(brokersOption().makeOptionMandatory())
    .addOption(namespaceOption())
    .addOption(partitionsOption())
    .addOption(paceOption().conflicts(['detect', 'watch', 'connect', 'listen']))
    .option('--detect', 'detect here, and send only events and progress')
    .addOption(topologyOption().implies({ detect: true }))
    .addOption(live('--watch <folder>', 'send each file that the DAQ finishes there'))
    .addOption(
      live('--settle <s>', 'how long a file that is not whole must not change')
        .argParser(positiveNumber)
        .default(5),
    )
    .addOption(live('--connect <host:port>', 'read raw samples from a DAQ that serves them over TCP'))
    .addOption(live('--listen <[host:]port>', 'read raw samples from a DAQ that connects here'))
    .addOption(live('--spool <folder>', 'where raw samples wait while the brokers are away'))
    .addOption(
      live('--spool-mb <n>', 'the most that may wait there').argParser(positiveNumber).default(2048),
    ),
)
  .addHelpText(
    'after',
    example(
      'crackle publish coupon.wav --brokers 127.0.0.1:9092 --pace',
      'crackle publish --watch /data/daq --site site.yaml --detect --brokers 127.0.0.1:9092',
      'daq | crackle publish - --name blade --sample-rate 1e6 --channels 2 --brokers 127.0.0.1:9092',
    ),
  )
  .action(async (inputs: string[], flags: Flags) => {
    const { watch, connect, listen } = flags;
    const files = inputs.filter((input) => input !== '-');
    const sources = [files[0], inputs.find((input) => input === '-'), watch, connect, listen];
    if (sources.filter(Boolean).length !== 1) {
      throw new CrackleError(
        'usage',
        'Give one source: files and folders, -, --watch, --connect or --listen.',
      );
    }
    const publication: Publication = {
      ...flags,
      input: inputOptionsOf(flags),
      detectWith: flags.detect
        ? await (await import('../../runtime/topology-file.ts')).loadTopology(flags.topology)
        : undefined,
      signal: files.length > 0 ? new AbortController().signal : stopSignal(),
      reporter: terminal,
    };
    if (files.length > 0) return fromFiles(files, publication);
    return watch ? fromFolder(watch, publication) : fromStreams(publication);
  });

async function fromFiles(files: string[], publication: Publication): Promise<void> {
  const { openFeeds } = await import('../../feeds/feeds.ts');
  const feeds = await openFeeds(files, publication.input, terminal);
  const destination = `to the namespace ${publication.namespace}`;
  if (publication.detect) {
    const { publishDetected } = await import('../../jobs/live/publish-detected.ts');
    console.log(
      `Published ${await publishDetected(feeds, publication)} records of events and progress ${destination}.`,
    );
  } else {
    const { publish } = await import('../../jobs/publish.ts');
    const { records, samples } = await publish({ ...publication, feeds });
    console.log(`Published ${records} records with ${samples} samples ${destination}.`);
  }
}

async function fromFolder(folder: string, publication: Publication): Promise<void> {
  const { publishFolder } = await import('../../jobs/live/publish-folder.ts');
  const source = publication.name ?? basename(resolve(folder));
  await publishFolder({ ...publication, source, folder, settleS: publication.settle });
}

async function fromStreams(publication: Publication): Promise<void> {
  const { name, connect, listen, spoolMb } = publication;
  if (!name)
    throw new CrackleError('usage', 'A stream has no name of its own. Give its asset or source with --name.');
  if (!publication.sampleRate)
    throw new CrackleError('usage', 'A stream states no sample rate. Give one with --sample-rate HZ.');
  const { publishStreams } = await import('../../jobs/live/publish-streams.ts');
  const { connectionsAt, connectionsTo } = await import('../../daq/live/connections.ts');
  const streams: StreamPublication['streams'] = (signal) => {
    if (connect) return connectionsTo(parseAddress(connect, '--connect'), signal, terminal);
    return listen ? connectionsAt(parseAddress(listen, '--listen'), signal, terminal) : [process.stdin];
  };
  await publishStreams({ ...publication, source: name, streams, spoolBytes: spoolMb * 1e6 });
}

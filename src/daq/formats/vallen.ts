/** Vallen's transient database (.tradb), with the primary database (.pridb) of the same name if it is there. */
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { messageOf } from '../../errors.ts';
import { bytesOf, type Samples } from '../../records/samples.ts';
import type { Reporter } from '../../reporter.ts';
import { decodeNumbers, toSamples } from '../number-types.ts';
import { type Block, badInput, type InputOptions, NotARecording, type OpenRecording } from '../recording.ts';
import { scaleOf } from '../scale.ts';
import { decodeFlac } from './flac.ts';
import { SqliteFile, withSqlite } from './sqlite.ts';
import { type Primary, readPrimary } from './vallen-primary.ts';

interface Row {
  SetID: number;
  Time: number;
  ParamID: number;
  Chan: number;
  Pretrigger: number;
  Thr?: number | null;
  SampleRate: number;
  Samples: number;
  DataFormat?: number | null;
  Data: unknown;
}

interface Parameters {
  ID: number;
  SetupID: number;
  ADC_µV?: number;
  TR_mV: number;
}

const FLAC = 2;
const MAX_RECORD_SAMPLES = 2 ** 27;
/** What Vallen's acquisition software starts with. */
const USUAL_HDT_US = 250;
/** Records are stored as they end. The inner query, which LIMIT keeps apart, sorts them without their samples. */
const ROWS_BY_TIME = `
  SELECT tr_data.* FROM (SELECT rowid AS id, Time, Chan FROM tr_data ORDER BY Time, Chan LIMIT -1) AS sorted
  CROSS JOIN tr_data ON tr_data.rowid = id ORDER BY sorted.Time, sorted.Chan`;

/** The same name with another extension, in the same case. */
function beside(path: string, extension: string): string {
  return path.slice(0, -extension.length) + (path.endsWith('DB') ? extension.toUpperCase() : extension);
}

export const recordingOf = (path: string): string => (/\.tradb$/i.test(path) ? path : beside(path, '.tradb'));

export const open: OpenRecording = async (path, options, reporter) => {
  if (!existsSync(path))
    throw new NotARecording(`its waveforms are in ${basename(path)}, which is not beside it.`);
  const { ticksPerUs, parameters, channels } = await withSqlite(path, readOutline);
  const primary = await openPrimary(beside(path, '.pridb'), options, reporter);

  function blockOf(row: Row): Block {
    const own = parameters.get(row.ParamID);
    if (!own || !channels.has(row.Chan) || !Number.isFinite(row.Time))
      throw badInput('its header is damaged');
    const stated = { sampleRateHz: row.SampleRate, voltsPerCount: own.TR_mV / 1000, fullScaleCounts: 32_768 };
    const offsetUs = row.Time / ticksPerUs;
    const thresholdUv = (row.Thr ?? 0) * (own.ADC_µV ?? 0);
    const trigger = {
      pretriggerSamples: row.Pretrigger,
      thresholdDb: thresholdUv > 0 ? 20 * Math.log10(thresholdUv) : null,
      hdtUs: primary?.hdtUs.get(`${own.SetupID}/${row.Chan}`) ?? USUAL_HDT_US,
    };
    return {
      sensor: `${row.Chan}`,
      scale: scaleOf(stated, options, reporter),
      samples: samplesOf(row),
      offsetUs,
      trigger: channels.get(row.Chan) === 'continuous' ? undefined : trigger,
      load: primary?.loads.at(offsetUs),
    };
  }

  return {
    sensors: Array.from(channels.keys(), String),
    startUs: primary?.startUs ?? 0,
    files: [path],
    async *blocks() {
      const file = await SqliteFile.open(path);
      try {
        const losses: string[] = [];
        for (const row of file.rows<Row>(ROWS_BY_TIME)) {
          let block: Block;
          try {
            block = blockOf(row);
          } catch (error) {
            losses.push(`set ${row.SetID}: ${messageOf(error)}`);
            continue;
          }
          yield block;
        }
        if (losses.length > 0)
          reporter.warn(`${losses.length} damaged records are left out, first ${losses[0]}.`);
      } finally {
        file.close();
      }
    },
  };
};

interface Outline {
  ticksPerUs: number;
  parameters: Map<number, Parameters>;
  channels: Map<number, 'triggered' | 'continuous'>;
}

function readOutline(file: SqliteFile): Outline {
  if (file.columnsOf('tr_data').length === 0)
    throw badInput('it has no table tr_data, so it is no Vallen .tradb.');
  const info = file.rows<{ Key: string; Value: unknown }>('SELECT Key, Value FROM tr_globalinfo');
  const { TimeBase = 1e7, BytesPerSample = 2 } = Object.fromEntries(
    Array.from(info, (row) => [row.Key, Number(row.Value)]),
  );
  if (!(TimeBase > 0) || BytesPerSample !== 2) {
    throw badInput(`a time base of ${TimeBase} with ${BytesPerSample} bytes per sample is not supported.`);
  }
  const channels = [
    ...file.rows<{ Chan: number; Pretrigger: number }>(
      'SELECT Chan, max(Pretrigger) AS Pretrigger FROM tr_data WHERE Chan NOT NULL GROUP BY Chan ORDER BY Chan',
    ),
  ];
  // In continuous mode the records have no pre-trigger, and each begins where the one before it ends.
  const gapless = gaplessChannels(
    file,
    channels.filter(({ Pretrigger }) => Pretrigger === 0).map(({ Chan }) => Chan),
    TimeBase,
  );
  const outline: Outline = {
    ticksPerUs: TimeBase / 1e6,
    parameters: new Map(Array.from(file.rows<Parameters>('SELECT * FROM tr_params'), (row) => [row.ID, row])),
    channels: new Map(
      Array.from(channels, ({ Chan }) => [Chan, gapless.includes(Chan) ? 'continuous' : 'triggered']),
    ),
  };
  if (outline.channels.size === 0) throw new NotARecording('it holds no waveforms.');
  return outline;
}

function gaplessChannels(file: SqliteFile, among: number[], ticksPerSecond: number): number[] {
  if (among.length === 0) return [];
  const rows = file.rows<{ Chan: number }>(
    `SELECT Chan
     FROM (SELECT Chan, (Time - lag(Time) OVER earlier) / ? * SampleRate - lag(Samples) OVER earlier AS slip
           FROM (SELECT Chan, Time * 1.0 AS Time, SampleRate, Samples FROM tr_data
                 WHERE Chan IN (SELECT value FROM json_each(?)))
           WINDOW earlier AS (PARTITION BY Chan ORDER BY Time))
     GROUP BY Chan HAVING min(slip) > -0.5 AND avg(slip < 0.5) > 0.5`,
    ticksPerSecond,
    JSON.stringify(among),
  );
  return Array.from(rows, ({ Chan }) => Chan);
}

async function openPrimary(
  path: string,
  options: InputOptions,
  reporter: Reporter,
): Promise<Primary | undefined> {
  if (!existsSync(path)) return undefined;
  try {
    return await withSqlite(path, (file) => readPrimary(file, options.load));
  } catch (error) {
    const problem = `${basename(path)} cannot be used (${messageOf(error)})`;
    if (options.load !== undefined) throw badInput(`${problem}.`);
    reporter.warn(`${problem}, so the date, the load and the hit timing are unknown.`);
    return undefined;
  }
}

function samplesOf({ Data, DataFormat, Samples: count }: Row): Samples {
  if (!(Data instanceof Uint8Array && Number.isInteger(count) && count > 0 && count <= MAX_RECORD_SAMPLES)) {
    throw badInput(`it states ${count} samples, or holds none`);
  }
  if (DataFormat === FLAC) return decodeFlac(Data, count);
  if (DataFormat) throw badInput(`its data format ${DataFormat} is unknown`);
  if (Data.length !== 2 * count) throw badInput(`it holds ${Data.length} bytes for ${count} samples`);
  return toSamples(decodeNumbers(bytesOf(Data), { kind: 'int', bytes: 2, bigEndian: false }));
}

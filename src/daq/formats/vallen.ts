/** Vallen's transient database (.tradb), with the primary database (.pridb) of the same name if it is there. */
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { messageOf } from '../../errors.ts';
import { bytesOf, type Samples } from '../../records/samples.ts';
import type { Reporter } from '../../reporter.ts';
import { decodeNumbers, INT16, toSamples } from '../number-types.ts';
import {
  type Block,
  badInput,
  type InputOptions,
  MAX_RECORD_SAMPLES,
  NotARecording,
  type OpenRecording,
} from '../recording.ts';
import { scaleOf } from '../scale.ts';
import { decodeFlac } from './flac.ts';
import { SqliteFile, withSqlite } from './sqlite.ts';
import { readOutline } from './vallen-outline.ts';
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

const FLAC = 2;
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
  const { ticksPerUs, parameters, channels } = withSqlite(path, readOutline);
  const primary = openPrimary(beside(path, '.pridb'), options, reporter);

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
    isLocalTime: primary?.isLocalTime,
    loadUnit: primary?.loadUnit,
    files: [path],
    async *blocks() {
      const file = new SqliteFile(path);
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

function openPrimary(path: string, options: InputOptions, reporter: Reporter): Primary | undefined {
  if (!existsSync(path)) return undefined;
  try {
    return withSqlite(path, (file) => readPrimary(file, options.load));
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
  return toSamples(decodeNumbers(bytesOf(Data), INT16));
}

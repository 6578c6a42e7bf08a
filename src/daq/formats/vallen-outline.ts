/** What a Vallen .tradb says about all its records: the time base, the scales and the channels. */
import { badInput, NotARecording } from '../recording.ts';
import type { SqliteFile } from './sqlite.ts';

interface Parameters {
  ID: number;
  SetupID: number;
  ADC_µV?: number;
  TR_mV: number;
}

interface Outline {
  ticksPerUs: number;
  parameters: Map<number, Parameters>;
  channels: Map<number, 'triggered' | 'continuous'>;
}

export function readOutline(file: SqliteFile): Outline {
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

/** What a Vallen .pridb adds to the waveforms: the date, the hit timing and the load. */
import { inflateSync } from 'node:zlib';
import { epochUsOf } from '../dates.ts';
import { Loads } from '../loads.ts';
import { badInput } from '../recording.ts';
import type { SqliteFile } from './sqlite.ts';

export interface Primary {
  startUs: number;
  isLocalTime: boolean;
  /** Vallen's duration discrimination time, by `setup/channel`. */
  hdtUs: Map<string, number>;
  loads: Loads;
  loadUnit?: string;
}

const DATE_MARKER = 5;
const MAX_SETUP_BYTES = 1 << 24;

export function readPrimary(file: SqliteFile, loadName?: string): Primary {
  return { ...startOf(file), hdtUs: timingsOf(file), ...loadsOf(file, loadName) };
}

function startOf(file: SqliteFile): Pick<Primary, 'startUs' | 'isLocalTime'> {
  const markers = [
    ...file.rows<{ SetType: number; Time: number; Data: string | null }>(
      'SELECT SetType, Time, Data FROM ae_markers JOIN view_ae_data USING (SetID) ORDER BY SetID LIMIT 16',
    ),
  ];
  const date = markers.find(({ SetType }) => SetType === DATE_MARKER);
  const zone = markers.map(({ Data }) => /^TimeZone: ([+-]\d\d:\d\d)/.exec(Data ?? '')?.[1]).find(Boolean);
  const markerUs = epochUsOf(date?.Data ?? '', zone);
  if (!date || markerUs === undefined) return { startUs: 0, isLocalTime: false };
  return { startUs: markerUs - Math.round(date.Time * 1e6), isLocalTime: zone === undefined };
}

function timingsOf(file: SqliteFile): Map<string, number> {
  const hdtUs = new Map<string, number>();
  if (file.columnsOf('acq_setup').length === 0) return hdtUs;
  const setups = file.rows<{ ID: number; Data: Uint8Array }>(
    'SELECT ID, CAST(Data AS BLOB) AS Data FROM acq_setup WHERE length(CAST(Data AS BLOB)) > 0',
  );
  for (const { ID, Data } of setups) {
    const zipped = Data[0] === 0x78;
    const xml = (
      zipped ? inflateSync(Data, { maxOutputLength: MAX_SETUP_BYTES }) : Buffer.from(Data)
    ).toString();
    for (const element of xml.split('<AEChannel ').slice(1)) {
      const [channel, ddt] = [/\bChannel="(\d+)"/.exec(element), /\bDDT="([\d.]+)"/.exec(element)];
      if (channel && ddt && Number(ddt[1]) > 0) hdtUs.set(`${ID}/${channel[1]}`, Number(ddt[1]));
    }
  }
  return hdtUs;
}

/** From the named parametric input or else the first that has readings. */
function loadsOf(file: SqliteFile, name?: string): Pick<Primary, 'loads' | 'loadUnit'> {
  const inputs = file.columnsOf('view_ae_data').filter((column) => /^PA\d+$/.test(column));
  const wanted = inputs.filter((input) => name === undefined || input === name.toUpperCase());
  if (name !== undefined && wanted.length === 0) {
    throw badInput(`it has no parametric input ${name} for --load, only: ${inputs.join(', ') || 'none'}`);
  }
  const loads = new Loads();
  for (const input of wanted) {
    const readings = file.rows<{ Time: number; value: number }>(
      `SELECT Time, ${input} AS value FROM view_ae_data WHERE ${input} NOT NULL`,
    );
    // The view's seconds are rounded, and a hit's own reading must not land after it.
    for (const { Time, value } of readings) loads.add(Time * 1e6 - 1e-3, value);
    if (loads.at(Number.POSITIVE_INFINITY) !== undefined) return { loads, loadUnit: unitOf(file, input) };
  }
  return { loads };
}

/** Usually millivolts, written as `[mV]`. */
function unitOf(file: SqliteFile, field: string): string | undefined {
  if (!file.columnsOf('ae_fieldinfo').includes('Unit')) return undefined;
  const fields = [
    ...file.rows<{ name: string; unit: string | null }>(
      'SELECT field AS name, Unit AS unit FROM ae_fieldinfo',
    ),
  ];
  return fields.find(({ name }) => name === field)?.unit?.replace(/[[\]]/g, '');
}

/** The CFRP coupons, with the stress at each hit and the cracks that the experimenters counted. */
import { basename } from 'node:path';
import { readTable } from '../../../src/daq/text/table.ts';
import { readEvents } from '../../../src/feeds/read-events.ts';
import type { AeEvent } from '../../../src/records/generated.ts';
import { collect } from '../../../test/support/drive.ts';
import { dataFiles, dataPath } from '../../lib/checks.ts';

export interface Coupon {
  readonly name: string;
  readonly file: string;
  readonly events: AeEvent[];
  /** Where the test machine stopped pulling. */
  readonly peakMpa: number;
  readonly cracks: number | undefined;
  /** The highest load that came with a hit is taken to be the peak stress. */
  stressMpa(load: number): number;
  /** Load over the cross-section. It is 13 to 21 MPa higher at the peak, as the hits' load channel has an offset. */
  nominalMpa(load: number): number;
}

export async function cfrpCoupons(): Promise<Coupon[]> {
  const counted = await readTable(dataPath('cfrp', 'cracks.csv'));
  const coupons: Coupon[] = [];
  for (const file of dataFiles('cfrp', '.npz')) {
    const name = basename(file, '.npz');
    const events: AeEvent[] = await collect(readEvents([file]));
    const curve = await readTable(dataPath('load-curves', `${name}.csv`));
    const [, , peakLoad, , peakStress] = curve.rows.at(-1).cells.map(curve.numberOf);
    const highestLoad = Math.max(...events.map(({ load }) => load));
    const cracks = counted.rows.find(({ cells }) => cells[0] === name)?.cells[2];
    coupons.push({
      name,
      file,
      events,
      peakMpa: Math.round(peakStress),
      cracks: cracks === undefined ? undefined : Number(cracks),
      stressMpa: (load) => (load * peakStress) / highestLoad,
      nominalMpa: (load) => (load * peakStress) / peakLoad,
    });
  }
  return coupons;
}

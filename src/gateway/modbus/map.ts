import { stringify } from 'csv-stringify/sync';
import type { Plant } from '../../views/current/plant.ts';
import { readingsOf } from '../../views/current/readings.ts';
import { subjectNamed } from '../../views/current/subjects.ts';
import { codesOf, placeOfBlock, registerOf } from './registers.ts';
import type { Slots } from './slots.ts';

const COLUMNS = ['unit_id', 'address', 'type', 'asset', 'sensor', 'point', 'unit', 'codes', 'description'];

/** The register map as CSV, for import into a SCADA system. Addresses count from 0, as on the wire. */
export function mapAsCsv(plant: Plant, slots: Slots): string {
  const rows = slots.blocks.flatMap((names, block) => {
    const subject = subjectNamed(plant, JSON.parse(names));
    const [asset, sensor] = subject?.names ?? [];
    const { unit, address } = placeOfBlock(block);
    return (subject ? readingsOf(subject, 0) : []).flatMap((reading) => {
      const { point, path } = reading;
      const register = registerOf(reading, slots);
      if (register === undefined) return [];
      const type = point.type === 'float' ? 'float32' : 'uint16';
      const codes = codesOf(point, slots).flatMap((text, code) => (text ? `${code}=${text}` : []));
      return [
        [
          unit,
          address + register,
          type,
          asset,
          sensor,
          path,
          point.unit,
          codes.join(' '),
          point.doc,
        ] as const,
      ];
    });
  });
  rows.sort(([unitA, addressA], [unitB, addressB]) => unitA - unitB || addressA - addressB);
  return stringify([COLUMNS, ...rows], { escape_formulas: true });
}

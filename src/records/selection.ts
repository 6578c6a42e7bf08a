/** A part of history, by event time, asset and sensor. What is left out does not narrow it. */
export interface Selection {
  readonly fromUs?: number;
  /** The first time that lies outside it. */
  readonly toUs?: number;
  readonly assets?: readonly string[];
  readonly sensors?: readonly string[];
}

/** A record of a whole asset, such as a location, belongs to each of its sensors. */
export function isSelected(
  record: { asset: string; sensor?: string | null; timeUs: number },
  { fromUs = -Infinity, toUs = Infinity, assets, sensors }: Selection,
): boolean {
  const { asset, sensor, timeUs } = record;
  return (
    timeUs >= fromUs &&
    timeUs < toUs &&
    (assets?.includes(asset) ?? true) &&
    (typeof sensor !== 'string' || (sensors?.includes(sensor) ?? true))
  );
}

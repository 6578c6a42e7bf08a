/** Tells why a selection misses: a name that no record has, or a range of time beside theirs. */
import { listOf } from '../daq/choice.ts';
import { timeText } from '../records/event-time.ts';
import { isSelected, type Selection } from '../records/selection.ts';

export class SelectionCheck {
  readonly #selection: Selection;
  readonly #names: Selection;
  readonly #assets = new Set<string>();
  /** Of the selected assets. */
  readonly #sensors = new Set<string>();
  /** Of the records with the selected names. */
  #firstUs = Infinity;
  #lastUs = -Infinity;
  #hasMatched = false;

  constructor(selection: Selection) {
    this.#selection = selection;
    this.#names = { assets: selection.assets, sensors: selection.sensors };
  }

  addNames({ asset, sensor }: { asset: string; sensor?: string | null }): void {
    this.#assets.add(asset);
    if (typeof sensor === 'string' && (this.#names.assets?.includes(asset) ?? true))
      this.#sensors.add(sensor);
  }

  /** Whether the selection holds the record. */
  admits(record: Parameters<typeof isSelected>[0]): boolean {
    const { timeUs } = record;
    this.addNames(record);
    if (!isSelected(record, this.#names)) return false;
    this.#firstUs = Math.min(this.#firstUs, timeUs);
    this.#lastUs = Math.max(this.#lastUs, timeUs);
    const isHeld = isSelected(record, this.#selection);
    this.#hasMatched ||= isHeld;
    return isHeld;
  }

  *warnings(topic: string): Generator<string> {
    const named = [
      ['asset', this.#names.assets, this.#assets],
      ['sensor', this.#names.sensors, this.#sensors],
    ] as const;
    for (const [what, wanted = [], known] of named) {
      const missing = wanted.filter((name) => !known.has(name)).map((name) => `"${name}"`);
      if (missing.length === 0 || known.size === 0) continue;
      const names = listOf([...known].sort().map((name) => ({ name })));
      yield `${topic} has no ${what} ${missing.join(' or ')}. It has ${names}.`;
    }
    if (!this.#hasMatched && this.#firstUs <= this.#lastUs)
      yield `${topic} has nothing in that range of time. It runs from ${timeText(this.#firstUs)} to ${timeText(this.#lastUs)}.`;
  }
}

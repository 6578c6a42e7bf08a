/** A file in Latin-1 leaves the replacement character where it had µ. */
const PREFIXES: [RegExp, number][] = [
  [/^$/, 1],
  [/^m(illi)?$/i, 1e-3],
  [/^([uµμ\ufffd]|micro)$/i, 1e-6],
  [/^n(ano)?$/i, 1e-9],
  [/^p(ico)?$/i, 1e-12],
];

function factorOf(unit: string | undefined, base: RegExp): number | undefined {
  const prefix = base.exec(unit?.trim() ?? '')?.[1];
  return prefix === undefined ? undefined : PREFIXES.find(([pattern]) => pattern.test(prefix))?.[1];
}

export const voltsIn = (unit?: string): number | undefined => factorOf(unit, /^(.*?)v(olts?)?$/i);
export const secondsIn = (unit?: string): number | undefined => factorOf(unit, /^(.*?)s(ecs?|econds?)?$/i);

const POUND_FORCE_N = 4.4482216152605;
/** Only its case tells a millinewton from a meganewton. */
const FORCES: [RegExp, number][] = [
  [/^mN$/, 1e-3],
  [/^(N|newtons?)$/i, 1],
  [/^daN$/i, 10],
  [/^(kN|kilonewtons?)$/i, 1e3],
  [/^MN$/, 1e6],
  [/^(kgf|kilograms?[- ]force)$/i, 9.80665],
  [/^(lb[fs]?|pounds?([- ]force)?)$/i, POUND_FORCE_N],
  [/^(kips?|klbf)$/i, 1000 * POUND_FORCE_N],
];

export const newtonsIn = (unit = ''): number | undefined =>
  FORCES.find(([pattern]) => pattern.test(unit.trim()))?.[1];

/** A rate from an interval that was stored in rounded form: 1 / 1.9999999999999998e-5 is 50,000. */
export const rateOf = (intervalS: number): number => Number((1 / intervalS).toPrecision(12));

/** Records without a time come whole seconds apart: so slowly and steadily that no rule reads activity into them. */
export const undatedSpacingUs = (samples: number, sampleRateHz: number): number =>
  Math.ceil(samples / sampleRateHz) * 1e6;

/** Numbers and times as the pages write them. */
import { isDate } from '../../records/event-time.ts';

export const NONE = '–';

export function whole(value: number): string {
  return Math.round(value).toLocaleString('en-US');
}

export function counted(count: number, noun: string): string {
  return `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** Three significant digits, and all the digits of a larger number up to 100,000. */
export function figure(value: number | null, unit = ''): string {
  if (value === null) return NONE;
  const size = Math.abs(value);
  let text = size >= 100 ? whole(value) : `${Number(value.toPrecision(3))}`;
  if (size >= 1e5 || (size < 1e-4 && size > 0)) text = value.toExponential(2).replace('e+', 'e');
  return unit ? `${text}\u00a0${unit}` : text;
}

export function decibels(value: number | null): string {
  return value === null ? NONE : `${value.toFixed(1)}\u00a0dB`;
}

export function percent(share: number | null, decimals = 0): string {
  if (share === null || Number.isNaN(share)) return NONE;
  // A rare thing must not read as none at all.
  return share > 0 && 100 * share < 0.5 && decimals === 0 ? '<1%' : `${(100 * share).toFixed(decimals)}%`;
}

export function duration(seconds: number): string {
  if (seconds < 1) return figure(1000 * seconds, 'ms');
  if (seconds < 120) return figure(seconds, 's');
  if (seconds < 7200) return figure(seconds / 60, 'min');
  return seconds < 172_800 ? figure(seconds / 3600, 'h') : figure(seconds / 86_400, 'd');
}

/** As 2031-04-09 14:05:00, in the browser's time zone. Sweden writes dates that way. */
export function dateTime(timeS: number): string {
  return new Date(1000 * timeS).toLocaleString('sv-SE');
}

export function eventTime(timeS: number, decimals = 1): string {
  if (!isDate(1e6 * timeS)) return `${timeS.toFixed(decimals)}\u00a0s`;
  return dateTime(timeS) + (decimals > 1 ? (timeS % 1).toFixed(decimals).slice(1) : '');
}

export function timeZoneAt(timeS: number): string {
  const parts = new Intl.DateTimeFormat('en', { timeZoneName: 'short' }).formatToParts(1000 * timeS);
  return parts.find(({ type }) => type === 'timeZoneName')?.value ?? '';
}

export function decibelUnit(calibrated: boolean): string {
  return calibrated ? 'dB re 1 µV' : 'dB, uncalibrated';
}

/** Puts sensor 2 before sensor 10. */
export const byName = new Intl.Collator('en', { numeric: true }).compare;

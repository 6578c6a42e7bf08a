import type { AeEvent } from './generated.ts';

/** The peak that rules and states go by: that of the hit, or of a louder sound in its record. */
export function loudestDbOf({ amplitudeDb, louderDb }: Pick<AeEvent, 'amplitudeDb' | 'louderDb'>): number {
  return louderDb ?? amplitudeDb;
}

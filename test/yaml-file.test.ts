import { expect, it } from 'vitest';
import { z } from 'zod';
import { readYaml } from '../src/yaml-file.ts';
import { saved } from './support/binary.ts';

const schema = z.strictObject({ sensor: z.strictObject({ gainDb: z.number() }) });
const read = (text) => readYaml(saved('a.yaml', text), schema, 'input');

it.each([
  '\ufeffsensor:\r\n  gainDb: 26.5\r\n',
  '# a note\rsensor:\r  gainDb: 26.5\r',
  'sensor:\n\u00a0\u00a0gainDb:\u00a026.5\n',
  'sensor:\n  gainDb: 26,5\n',
])('reads %j', (text) => {
  expect(read(text)).toEqual({ sensor: { gainDb: 26.5 } });
});

it.each([
  ['', 'sensor: it is missing.'],
  ['sensor:\n  gainDb:\n', 'sensor.gainDb: it has no value.'],
  ['sensor:\n  gainDb: "26"\n', 'sensor.gainDb: write the number 26 without quotes.'],
  ['sensor:\n  gainDb: 1,250\n', 'line 2: 1,250 is ambiguous.'],
  ['sensor: { gainDb: 26,5 }\n', 'Unrecognized key: "5"'],
])('says what is wrong with %j', (text, message) => {
  expect(() => read(text)).toThrow(message);
});

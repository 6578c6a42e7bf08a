import { isMetric, metricName } from '../../src/gateway/metrics.ts';
import { POINTS, type Point } from '../../src/views/current/points.ts';
import { QUALITIES } from '../../src/views/current/quality.ts';
import { code, table } from './markdown.ts';

export function pointsPage(): string[] {
  return [
    '# Points',
    'Every value that the [gateway](../gateway.md) serves. The path is its name in OPC UA and Sparkplug, and the ' +
      'register its place in a [Modbus block](../protocols.md#the-map).',
    table(['Path', 'Of', 'Type', 'Register', 'Metric', 'Meaning'], POINTS.map(rowOf)),
    '## Quality',
    table(
      ['Quality', 'Code', 'Values are', 'The sensor'],
      Object.entries(QUALITIES).map(([name, about]) => [
        code(name),
        String(about.code),
        about.trust,
        about.meaning,
      ]),
    ),
  ];
}

function rowOf(point: Point): string[] {
  const { path, levels, type, unit, register, codes = [], doc } = point;
  const meanings = codes.flatMap((text, number) => (text ? `${number} ${code(text)}` : [])).join(', ');
  return [
    code(path),
    levels.join(', '),
    unit ? `${type}, ${unit}` : type,
    [register ?? []].flat().join(', '),
    isMetric(point) ? code(metricName(point, levels.length > 1 ? '*' : levels[0])) : '',
    `${doc} ${meanings}`.trim(),
  ];
}

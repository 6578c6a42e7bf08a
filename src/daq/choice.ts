/** Which of a file's named channels are signals, and which is the load. */
import { badInput, type InputOptions } from './recording.ts';

interface Named {
  name: string;
  unit?: string;
}

const LOAD_NAME = /^(load|force)(?![a-z])/i;
const LOAD_UNIT = /^(k?N|lbf|newtons?)$/i;

export function chooseChannels<Channel extends Named>(
  channels: readonly Channel[],
  options: InputOptions,
): { signals: Channel[]; load?: Channel } {
  const chosen = options.variables?.map((name) => findNamed(channels, name, '--variable'));
  const load =
    options.load === undefined
      ? channels.find(
          (channel) =>
            channels.length > 1 &&
            !chosen?.includes(channel) &&
            (LOAD_NAME.test(channel.name) || LOAD_UNIT.test(channel.unit ?? '')),
        )
      : findNamed(channels, options.load, '--load');
  return { signals: chosen ? [...new Set(chosen)] : channels.filter((channel) => channel !== load), load };
}

/** By its whole name or by the end of its path, whose parts a dot or a slash divides. */
export function findNamed<Item extends Named>(items: readonly Item[], wanted: string, flag: string): Item {
  const pathOf = (name: string): string => `/${name.replaceAll('.', '/')}`.replace('//', '/').toLowerCase();
  const exact = items.filter(({ name }) => name === wanted);
  const whole = items.filter(({ name }) => pathOf(name) === pathOf(wanted));
  const ends = items.filter(({ name }) => pathOf(name).endsWith(pathOf(wanted)));
  const found = [exact, whole, ends].find((some) => some.length > 0) ?? [];
  if (found.length === 1) return found[0];
  const [problem, among] = found.length > 1 ? ['is ambiguous', found] : ['is not in it', items];
  throw badInput(`${flag} ${wanted} ${problem}. Choose from: ${listOf(among)}.`);
}

export function listOf(items: readonly Named[]): string {
  const names = items.slice(0, 20).map(({ name }) => name);
  return items.length > names.length
    ? `${names.join(', ')} and ${items.length - names.length} more`
    : names.join(', ');
}

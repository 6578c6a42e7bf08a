/** The help, as a whole process. This script loads little, because a large process is slow to start another. */
import { crackle } from '../../test/support/command-line.ts';
import { check, section } from '../lib/checks.ts';
import { race, wallSeconds } from './lib/race.ts';

const HELP_MS = 150;

section('Start-up');
const [help] = await race([{ name: '--help', run: () => wallSeconds(() => crackle('--help')) }]);
check(`--help within ${HELP_MS} ms`, 1000 * help.seconds <= HELP_MS, `${Math.round(1000 * help.seconds)} ms`);

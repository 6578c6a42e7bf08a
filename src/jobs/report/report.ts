import { existsSync, statSync, writeFileSync } from 'node:fs';
import { basename, extname, join, resolve } from 'node:path';
import { CrackleError } from '../../errors.ts';
import { MANIFEST_FILE } from '../../models/folder.ts';
import { type Reporter, silent } from '../../reporter.ts';
import { readModelFolder } from '../../storage/model-files.ts';
import { EVENTS_FILE } from '../../storage/run-folder.ts';
import { writeWhole } from '../../storage/whole-output.ts';
import { modelView } from '../../web/model-shelf.ts';
import { pageOf } from '../../web/page.ts';
import type { Report } from '../../web/views.ts';
import { reportOfRun } from './run-report.ts';

interface ReportOptions {
  /** The folder of a run or of a model. */
  folder: string;
  out: string;
  force?: boolean;
  reporter?: Reporter;
}

/** Writes one HTML file, which needs nothing else to be read or printed. */
export async function writeReport({ folder, out, force, reporter = silent }: ReportOptions): Promise<void> {
  if (!/^\.html?$/i.test(extname(out))) throw new CrackleError('usage', `${out} must end in .html.`);
  const isModel = existsSync(join(folder, MANIFEST_FILE));
  if (!isModel && !existsSync(join(folder, EVENTS_FILE))) throw notReportable(folder);
  await writeWhole(out, { force }, async (draft) => {
    const content = isModel
      ? { run: null, models: [modelView(readModelFolder(folder))] }
      : await reportOfRun(folder, reporter);
    const report: Report = { title: basename(resolve(folder)), ...content };
    writeFileSync(draft, pageOf('report', report));
  });
}

function notReportable(folder: string): CrackleError {
  const stats = statSync(folder, { throwIfNoEntry: false });
  let problem = `${folder} has neither the ${EVENTS_FILE} of a run nor the ${MANIFEST_FILE} of a model`;
  if (!stats?.isDirectory()) problem = stats ? `${folder} is not a folder` : `There is no ${folder}`;
  return new CrackleError(
    'input',
    `${problem}. Give the folder that "crackle run" or "crackle train" wrote.`,
  );
}

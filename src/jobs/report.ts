/** `crackle report`: one HTML file, which needs nothing else to be read or printed. */
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { basename, extname, join, resolve } from 'node:path';
import { CrackleError } from '../errors.ts';
import { MANIFEST_FILE } from '../models/folder.ts';
import type { Selection } from '../records/selection.ts';
import { type Reporter, silent } from '../reporter.ts';
import type { Connection } from '../runtime/kafka/client.ts';
import { withCluster } from '../runtime/kafka/cluster.ts';
import { committedRanges } from '../runtime/kafka/read-topic.ts';
import { ModelRegistry } from '../runtime/models/registry.ts';
import type { Topology } from '../runtime/topology-file.ts';
import { readModelFolder } from '../storage/model-files.ts';
import { EVENTS_FILE, modelPath, readRunSummary, readSetup } from '../storage/run-folder.ts';
import { setupOf } from '../storage/setup.ts';
import { writeWhole } from '../storage/whole-output.ts';
import { sensorsIn } from '../views/history/queries.ts';
import { withHistoryOf } from '../views/history/temporary.ts';
import { FolderLog } from '../views/log/folder-log.ts';
import { KafkaLog } from '../views/log/kafka-log.ts';
import type { Log } from '../views/log/log.ts';
import { SelectionCheck } from '../views/selection-check.ts';
import { ModelShelf, modelView } from '../web/model-shelf.ts';
import { pageOf } from '../web/page.ts';
import { type ReportContext, reportOf } from '../web/run-report.ts';
import type { Report } from '../web/views.ts';

interface ReportOptions {
  out: string;
  selection?: Selection;
  force?: boolean;
  reporter?: Reporter;
}

/** Of the folder of a run or of a model. A folder of exports, which has no summary, setup or models, will do too. */
export function reportFolder(folder: string, options: ReportOptions): Promise<void> {
  const title = basename(resolve(folder));
  return writeReport(options, async () => {
    if (existsSync(join(folder, MANIFEST_FILE)))
      return { title, run: null, models: [modelView(readModelFolder(folder))] };
    if (!existsSync(join(folder, EVENTS_FILE))) throw notReportable(folder);
    const { topology, notices, models } = readRunSummary(folder);
    const folders = new Map(models.map(({ id }) => [id, readModelFolder(join(folder, modelPath(id)))]));
    return reportOfLog(new FolderLog(folder), options, {
      ...{ title, topology, notices },
      setup: readSetup(folder),
      models: new ModelShelf((id) => folders.get(id)),
      modelIds: [...folders.keys()],
    });
  });
}

/** Of what the topics hold by now. The topology gives the damage bands and the sensors' positions. */
export function reportNamespace(
  connection: Connection,
  topology: Topology,
  options: ReportOptions,
): Promise<void> {
  return writeReport(options, () =>
    withCluster(connection, async (cluster) => {
      // Says so if there is no such namespace.
      await committedRanges(cluster, 'events');
      const registry = await ModelRegistry.read(cluster);
      return reportOfLog(new KafkaLog(cluster, options.reporter ?? silent), options, {
        title: `namespace ${connection.namespace}`,
        topology: topology.name,
        notices: {},
        setup: setupOf(topology),
        models: new ModelShelf((id) => registry.folderIfStored(id)),
      });
    }),
  );
}

async function writeReport({ out, force }: ReportOptions, make: () => Promise<Report>): Promise<void> {
  if (!/^\.html?$/i.test(extname(out))) throw new CrackleError('usage', `${out} must end in .html.`);
  await writeWhole(out, { force }, async (draft) => writeFileSync(draft, pageOf('report', await make())));
}

function reportOfLog(
  log: Log,
  { selection = {}, reporter }: ReportOptions,
  context: ReportContext,
): Promise<Report> {
  return withHistoryOf(
    log,
    async (history) => {
      const check = new SelectionCheck(selection);
      for (const name of await sensorsIn(history)) check.addNames(name);
      // A mistyped name must not pass for a quiet sensor.
      const [problem] = check.warnings(context.title);
      if (problem) throw new CrackleError('usage', problem);
      return reportOf(history, selection, { ...context, reporter });
    },
    { only: selection },
  );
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

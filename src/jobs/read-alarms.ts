/** How the alarms and rules of a namespace stand, or those of a run at its end. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CrackleError } from '../errors.ts';
import { readCheckpoint } from '../gateway/kafka/checkpoint.ts';
import { Follower } from '../gateway/kafka/follower.ts';
import { silent } from '../reporter.ts';
import type { Connection } from '../runtime/kafka/client.ts';
import { type Cluster, withCluster } from '../runtime/kafka/cluster.ts';
import { committedRanges } from '../runtime/kafka/read-topic.ts';
import { fileOf } from '../storage/run-folder.ts';
import { type AlarmBoard, BOARD_TOPICS, boardOf } from '../views/current/alarm-board.ts';
import { Plant } from '../views/current/plant.ts';
import { FolderLog } from '../views/log/folder-log.ts';

const FIRST_LOOK = 2000;

export function readAlarmBoard(connection: Connection): Promise<AlarmBoard> {
  return withCluster(connection, (cluster) => boardOnKafka(cluster));
}

/**
 * The gateway's last checkpoint, if there is one, and what came after it. Whoever only looks for something gives
 * `isEnough`: then the latest messages are read first, and older ones only until it is found.
 */
export async function boardOnKafka(
  cluster: Cluster,
  isEnough?: (board: AlarmBoard) => boolean,
): Promise<AlarmBoard> {
  // Says so if the namespace has no alarms at all.
  await committedRanges(cluster, 'alarms');
  for (let most = isEnough ? FIRST_LOOK : Infinity; ; most *= 16) {
    const { assets, offsets } = await readCheckpoint(cluster);
    const plant = new Plant(Infinity);
    plant.restore(assets);
    const follower = new Follower(cluster, plant, offsets, silent);
    follower.raisesHealthAlarms = false;
    const isWhole = await follower.catchUp(BOARD_TOPICS, most);
    const board = boardOf(plant);
    if (isWhole || isEnough?.(board)) return board;
  }
}

export async function readRunBoard(folder: string): Promise<AlarmBoard> {
  const missing = BOARD_TOPICS.map((topic) => join(folder, fileOf(topic))).find((path) => !existsSync(path));
  if (missing)
    throw new CrackleError('input', `There is no ${missing}. Give the folder of a run with rules.`);
  const plant = new Plant(Infinity);
  for await (const batch of new FolderLog(folder).read(BOARD_TOPICS)) plant.apply(batch);
  return boardOf(plant);
}

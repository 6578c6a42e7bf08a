/** A namespace's first layout. Crackle 0.1.0 kept none, so that of its namespaces is worked out from what it left. */
import type { Reporter } from '../../reporter.ts';
import type { Dataflow, Node } from '../topology.ts';
import { lastSavedMs } from './changelog.ts';
import type { Cluster } from './cluster.ts';
import { estimateOffsets } from './estimate-offsets.ts';
import { newPlacement, type Place, type Placement, placesOf } from './layout.ts';
import type { Survey } from './survey.ts';

/** The stage in which each operator has last saved state. */
type Homes = ReadonlyMap<string, string>;

/** It leaves out the operators that are new to the namespace, and has the others where they ran. */
export async function firstPlacements(
  cluster: Cluster,
  survey: Survey,
  topology: Dataflow,
  reporter: Reporter,
): Promise<Placement[]> {
  // A new namespace's operators read all that waits for them, however late their stages start.
  if (survey.stages.length === 0) return placesOf(topology).map((place) => newPlacement(place));

  const places = await earlierPlaces(survey, topology);
  const placements: Placement[] = [];
  for (const stage of new Set(places.map((place) => place.stage))) {
    const own = places.filter((place) => place.stage === stage);
    if ((await survey.groupOffsets(stage)).length > 0) {
      for (const place of own)
        placements.push(newPlacement(place, await survey.nextOffsets(newPlacement(place))));
      continue;
    }
    const estimates = await estimateOffsets(cluster, survey, topology, own);
    placements.push(...own.map((place) => newPlacement(place, estimates.get(place.reads))));
    if ([...estimates.values()].flat().some((offset) => offset > 0)) {
      reporter.warn(
        `Kafka has expired the offsets that Crackle 0.1.0 kept for stage ${stage}. It goes on from the time of its ` +
          'last commit. If it was behind then, `crackle replay` judges what it had not read.',
      );
    }
  }
  return placements;
}

async function earlierPlaces(survey: Survey, topology: Dataflow): Promise<Place[]> {
  const homes = await homesOf(topology, survey);
  const wanted = placesOf(topology);
  const places: Place[] = [];
  for (const node of topology.nodes) {
    const { name, reads } = node;
    const flow = wanted.find((place) => place.name === name)?.flow ?? reads;
    // One without state ran in its stage. If that stage is new, it ran beside the nearest operator that has state.
    const neighbours = wanted
      .filter((place) => place.stage === node.stage)
      .sort((a, b) => Number(b.flow === flow) - Number(a.flow === flow));
    const candidates = [homes.get(name), node.stage, ...neighbours.map((place) => homes.get(place.name))];
    const stage = candidates.find((one) => one !== undefined && survey.stages.includes(one));
    if (stage === undefined) continue;
    const hasRead = (await survey.groupOffsets(stage, reads)).length > 0;
    if (homes.has(name) || hasRead || !(await looksNew(node, stage, survey, homes)))
      places.push({ name, stage, reads, flow: hasRead ? reads : flow });
  }
  return places;
}

/** A move under 0.1.0 left older state behind, so the latest counts. */
async function homesOf({ nodes }: Dataflow, survey: Survey): Promise<Homes> {
  const homes = new Map<string, string>();
  const latestMs = new Map<string, number>();
  for (const stage of survey.stages) {
    const changelogs = [...(await survey.changelog(stage)).values()];
    for (const { name } of nodes) {
      const savedMs = Math.max(...changelogs.map((changelog) => lastSavedMs(name, changelog)));
      if (savedMs <= (latestMs.get(name) ?? 0)) continue;
      latestMs.set(name, savedMs);
      homes.set(name, stage);
    }
  }
  return homes;
}

/** For an operator without state, on a topic in which its stage has no offsets. */
async function looksNew(node: Node, stage: string, survey: Survey, homes: Homes): Promise<boolean> {
  // A worker makes the topics of all its operators when it starts.
  if (node.operator.writes !== 'condition') return node.fused.length === 0 && !survey.hasTopic(node.writes);
  // A rule saves state at its first record, so it would have some if its stage had run it.
  return [...homes.values()].includes(stage) || (await survey.groupOffsets(stage)).length > 0;
}

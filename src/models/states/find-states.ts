/** From encoded events to damage states: the shapes, the loud events above them, and the chain of sound material. */
import type { Random } from '../../signal/random.ts';
import type { Encoding } from './autoencoder.ts';
import { nearest } from './centroids.ts';
import { describeState, withDistinctNames } from './describe-state.ts';
import { isEvidence, trendOf } from './evidence.ts';
import {
  COUPLING_DB,
  type Hearing,
  isLoud,
  isNoise,
  type Level,
  levelBeyond,
  noiseLimitDb,
  risingLevel,
  steadyLevel,
} from './level.ts';
import type { Material } from './material.ts';
import type { StatesManifest } from './model.ts';
import { firstUpper, type State } from './ranks.ts';
import { type Encoded, findShapes, type Shapes } from './shapes.ts';
import { soundChainOf } from './sound-chain.ts';
import type { Band } from './spectra.ts';
import { MIN_EVENTS, type TrainingSet } from './training-set.ts';

export interface StateChoices {
  readonly material?: Material;
  /** The number of states. Without it, the silhouette chooses the number of shapes. */
  readonly states?: number;
  /** The paper's own way, in which level plays no part. */
  readonly shapeOnly?: boolean;
}

type Found = Omit<StatesManifest['outputs'], 'novelAbove'> &
  Pick<StatesManifest['scores'], 'silhouettes' | 'noiseShare'> & { distances: number[] };

interface Plan extends Shapes {
  readonly level: Level | null;
  /** Null where there are no loud events, or they join the highest shape. */
  readonly loudState: Pick<State, 'evidence'> | null;
}

export function findStates(
  { band, examples }: TrainingSet,
  encodings: readonly Encoding[],
  choices: StateChoices,
  random: Random,
): Found {
  const { material = null } = choices;
  const encoded = examples.map(
    (example, i): Encoded => ({
      ...example,
      point: Array.from(encodings[i].vector),
      progress: i / examples.length,
    }),
  );
  const noiseUnderDb = material && noiseLimitDb(encoded);
  const signalUnder = (level: Level | null): Encoded[] =>
    withoutNoise(encoded, { material, noiseUnderDb, level });
  const { shapes, silhouettes, level, loudState } = planStates(signalUnder(null), band, choices, random);

  const centroids = shapes.map(({ centroid }) => centroid);
  const count = shapes.length + Number(loudState !== null);
  const events = signalUnder(level).map((event) => {
    const { index, distance } = nearest(centroids, event.point);
    const rankAt = (amplitudeDb: number): number =>
      isLoud(level, { ...event, amplitudeDb }) ? count - 1 : index;
    return {
      ...event,
      distance,
      rank: rankAt(event.amplitudeDb),
      louderRank: rankAt(event.amplitudeDb + COUPLING_DB),
    };
  });
  const states = Array.from({ length: count }, (_, rank): State => {
    const members = events.filter((event) => event.rank === rank);
    // Where training has no loud event, the loudest shows what one may look like.
    const shown =
      members.length > 0 ? members : [events.reduce((a, b) => (b.amplitudeDb > a.amplitudeDb ? b : a))];
    return {
      ...describeState(shown, band, material),
      share: members.length / events.length,
      takesLoud: level !== null && rank === count - 1,
      ...(shapes[rank] ?? {
        name: 'loud',
        centroid: null,
        evidence: loudState?.evidence ?? null,
      }),
    };
  });

  const firstSevere = states.findIndex(({ evidence }) => evidence !== null);
  const severeFrom = firstSevere < 0 ? null : firstSevere;
  const trend = trendOf(events, ({ rank }) => rank >= firstUpper(severeFrom, count));
  const sound = trend && (loudState?.evidence || isEvidence(trend)) ? trend.sound : events;
  return {
    material,
    noiseUnderDb,
    level,
    states: withDistinctNames(states),
    severeFrom,
    sound: soundChainOf(sound, count),
    silhouettes,
    noiseShare:
      encoded.filter((event) => isNoise({ material, noiseUnderDb, level }, event)).length / encoded.length,
    distances: events.map(({ distance }) => distance),
  };
}

/** Noise would take a state for itself, so it is left out, unless there is little else. */
function withoutNoise(events: readonly Encoded[], hearing: Hearing): Encoded[] {
  const signal = events.filter((event) => !isNoise(hearing, event));
  return signal.length >= Math.min(MIN_EVENTS, events.length / 2) ? signal : [...events];
}

function planStates(
  events: readonly Encoded[],
  band: Band,
  { material, states: count, shapeOnly }: StateChoices,
  random: Random,
): Plan {
  const rising = shapeOnly ? undefined : risingLevel(events);
  const background = { band, material: material ?? null, levelStrength: rising?.strength ?? 0 };
  const shapesUnder = (level: Level | null, count?: number): Shapes =>
    findShapes(
      events.filter((event) => !isLoud(level, event)),
      count,
      background,
      random,
    );
  const found = shapesUnder(rising?.level ?? null, count);
  if (shapeOnly) return { ...found, level: null, loudState: null };

  // Where shapes tell the damage, a wide state of loud events would only blur them.
  const hasSevereShape = found.shapes.some(({ evidence }) => evidence !== null);
  if (hasSevereShape && (found.shapeTells || !rising))
    return { ...found, level: levelBeyond(events), loudState: null };
  const level = rising?.level ?? steadyLevel(events);
  const shapes = rising && count === undefined ? found : shapesUnder(level, count && count - 1);
  return { ...shapes, level, loudState: { evidence: rising?.rise ?? null } };
}

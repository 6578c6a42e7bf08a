/** Crackle as a library. Everything else in the package is private, and may change with any release. */
export { z } from 'zod';
export type { InputOptions } from './daq/recording.ts';
export { CrackleError, type ErrorCode } from './errors.ts';
export { type Chunk, readRecording } from './jobs/read-recording.ts';

export { loadModel, type Result, type RunOptions, run } from './jobs/run.ts';
export type { Model } from './models/catalog.ts';
export { type Context, defineOperator, flatMapData, type Operator } from './operators/operator.ts';
export type * from './records/generated.ts';
export { float32Of, samplesOf } from './records/samples.ts';
export { type DataRecord, type Stream, sensorKey } from './records/stream.ts';
export type { Reporter } from './reporter.ts';

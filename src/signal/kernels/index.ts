// AssemblyScript: the exports of the WebAssembly module that ../wasm.ts loads.
export * from './channels';
export * from './flac';
export * from './grid';
export { windowLevels } from './levels';
export { pickOnset } from './onset';
export { polyphase } from './polyphase';
export * from './rows';
export * from './scans';
export { createWindowPlan, setLeakage, windowSpectra } from './windows';

/** Memory aligned for SIMD. It is never freed. */
export function allocate(bytes: usize): usize {
  return heap.alloc(bytes);
}

// AssemblyScript: the exports of the WebAssembly module that ../wasm.ts loads.
export * from './channels';
export * from './grid';
export { windowLevels } from './levels';
export { polyphase } from './polyphase';
export * from './scans';
export { createWindowPlan, windowSpectra } from './windows';

/** Memory aligned for SIMD. It is never freed. */
export function allocate(bytes: usize): usize {
  return heap.alloc(bytes);
}

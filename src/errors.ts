/** What went wrong, as a name that programs can rely on. */
export type ErrorCode = 'usage' | 'input' | 'topology' | 'record' | 'model' | 'broker' | 'output';

/** A failure that the user can act on. Its message says what is wrong, where, and what to do. */
export class CrackleError extends Error {
  override readonly name = 'CrackleError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function isAbort(error: unknown): boolean {
  return error instanceof Error && error.name === 'AbortError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

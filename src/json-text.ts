/** A result as JSON, in the one form that every command prints. Maps become objects. */
export function jsonText(result: unknown): string {
  return JSON.stringify(
    result,
    (_, value: unknown) => (value instanceof Map ? Object.fromEntries(value) : value),
    2,
  );
}

const USUAL_MS = 5000;
const LONGEST_MS = 60_000;
/** So many commits in a row that need under half the usual timeout show that the trouble is over. */
const QUICK_COMMITS = 10;

/**
 * How long a stage's transaction may stay open. If its worker dies in one, the successor waits for as long, so it is
 * short. A slow link or a crowded machine gets more while that lasts, or the same batch would fail for ever.
 */
export class TransactionTimeout {
  ms = USUAL_MS;
  #hasJustFailed = false;
  #quickCommits = 0;

  failed(): void {
    if (this.#hasJustFailed) this.ms = Math.min(2 * this.ms, LONGEST_MS);
    this.#hasJustFailed = true;
    this.#quickCommits = 0;
  }

  committed(tookMs: number): void {
    this.#hasJustFailed = false;
    this.#quickCommits = tookMs < USUAL_MS / 2 ? this.#quickCommits + 1 : 0;
    if (this.#quickCommits >= QUICK_COMMITS) this.ms = USUAL_MS;
  }
}

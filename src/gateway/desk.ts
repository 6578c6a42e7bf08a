/** What a person can do from any protocol. */

export type Action =
  | { readonly action: 'acknowledge' | 'unshelve'; readonly rule: string }
  | { readonly action: 'shelve'; readonly rule: string; readonly seconds: number }
  | { readonly action: 'inhibit'; readonly seconds: number }
  | { readonly action: 'release' };

export type Request = Action & {
  readonly asset: string;
  /** The user's name. */
  readonly by: string;
  /** The protocol that it came through. */
  readonly via: string;
  readonly comment?: string;
};

export interface Desk {
  /** Resolves when the request is safely kept, and the plant shows its effect soon after. Rejects with a CrackleError. */
  submit(request: Request): Promise<void>;
}

import type { AuditMask } from '../define/host.ts';
import { hideUrlPasswords, Secrets } from '../text/secrets.ts';

/** Hides secrets in a text. */
export type Hide = (text: string) => string;

/** The secrets that this process knows of: its secret options, and what `host.maskAudit` was given. */
export class Masks {
  readonly secrets: Secrets = new Secrets();
  /** The digest of the server's options, once its `setup` has run here. A process without it may lack some masks. */
  setUpAs: string | undefined;
  readonly #masks: AuditMask[] = [];

  /** Whether there is nothing to hide. */
  get isEmpty(): boolean {
    return this.#masks.length === 0 && this.secrets.spellings.size === 0;
  }

  add(mask: AuditMask): void {
    this.#masks.push(mask);
  }

  /** For errors and traces: hides the secret options, and the password of any URL. */
  readonly hideSecrets: Hide = (text) => hideUrlPasswords(this.secrets.hide(text));

  /**
   * For what an approver is shown: hides only what is known to be secret. Hiding whatever looks like
   * a password would let a caller keep part of a call from them.
   */
  async forApprovers(): Promise<Hide> {
    const masks = await Promise.all(this.#masks.map((mask) => mask()));
    return (text) => masks.reduce((masked, mask) => mask(masked), this.secrets.hide(text));
  }

  /** For the trail and kept records: hides all of these. */
  async forRecords(): Promise<Hide> {
    if (this.isEmpty) return hideUrlPasswords;
    const hide = await this.forApprovers();
    return (text) => hideUrlPasswords(hide(text));
  }
}

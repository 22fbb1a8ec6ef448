import { DefinitionError } from '../errors.ts';
import { ownTransaction } from '../store/transactions.ts';

/** Why a question is refused inside a server's own transaction. */
export const ASKED_IN_TRANSACTION =
  'it asked a question inside sql.begin(). A question ends the handler where it stands, so the transaction could never end. Await the answer first, then begin.';

/** A promise that refuses to be awaited inside a transaction. `await` calls `then` on a subclass. */
class PendingReply<T> extends Promise<T> {
  // biome-ignore lint/suspicious/noThenProperty: it is a promise.
  override then<A = T, B = never>(
    answered?: ((value: T) => A | PromiseLike<A>) | null,
    failed?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    if (!ownTransaction()) return super.then(answered, failed);
    return Promise.reject(new DefinitionError('the handler', ASKED_IN_TRANSACTION)).then(answered, failed);
  }
}

/** Guards a way of asking, since a question can be made before `sql.begin` and awaited inside it. */
export function outsideTransactions<Asker extends (...args: never[]) => Promise<unknown>>(ask: Asker): Asker {
  return ((...args: never[]) =>
    ownTransaction() ? ask(...args) : PendingReply.resolve(ask(...args))) as Asker;
}

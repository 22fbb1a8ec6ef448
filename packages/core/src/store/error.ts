import { ToolError } from '../errors.ts';

/** The store cannot be used just now, so there is no use in trying to record this failure in it. */
export class StoreError extends ToolError {
  /** The same for a remote caller, who is told of no path, host or role. */
  readonly forRemote: string;

  constructor(
    message: string,
    forRemote = "The server's store cannot be used. Try again when the operator has mended it.",
  ) {
    super(message);
    this.forRemote = forRemote;
  }
}

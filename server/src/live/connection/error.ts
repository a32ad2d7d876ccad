import type { Side } from '../../postgres/sides';

type ConnectionFault =
  /** The connection string, or a file that it names, cannot be used. */
  | 'invalid'
  /** The password is missing or wrong. */
  | 'password'
  | 'unreachable'
  | 'timeout'
  | 'tls'
  /** The server answered and said no. */
  | 'refused'
  /** An open session ended. */
  | 'lost';

/** An error whose message is a whole sentence for the user, and never holds a password. */
export class ConnectionError extends Error {
  constructor(
    readonly kind: ConnectionFault,
    message: string,
  ) {
    super(message);
  }
}

/** Why one side of a pair could not be reached or read. */
export class SideError extends ConnectionError {
  constructor(
    readonly side: Side,
    cause: unknown,
  ) {
    super(
      cause instanceof ConnectionError ? cause.kind : 'refused',
      cause instanceof Error ? cause.message : String(cause),
    );
  }
}

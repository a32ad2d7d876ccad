// What node-postgres knows of a connection's backend, and does not declare.
import { connect } from 'node:net';
import type pg from 'pg';

type KeyedClient = pg.Client & { readonly processID: number; readonly secretKey: number };

const CANCEL_REQUEST = 80877102;
const CANCEL_MILLISECONDS = 1000;

/** The pid that the server gave at login. A pooler makes one up. */
export function announcedPid(client: pg.Client): number {
  return (client as KeyedClient).processID;
}

/** Asks the server to end the running query, and hangs up if it does not. Hanging up alone would leave it running. */
export function cancelQuery(client: pg.Client): void {
  const { host, port, processID, secretKey } = client as KeyedClient;
  const request = Buffer.alloc(16);
  [request.length, CANCEL_REQUEST, processID, secretKey].forEach((word, at) => request.writeInt32BE(word, 4 * at));
  const socket = host.startsWith('/') ? connect(`${host}/.s.PGSQL.${port}`) : connect(port, host);
  socket.on('error', () => undefined).write(request);
  socket.unref();
  setTimeout(() => {
    socket.destroy();
    client.connection.stream.destroy();
  }, CANCEL_MILLISECONDS).unref();
}

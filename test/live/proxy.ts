import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { freePort } from '../support/tools';

/** A loopback link to a test's own server that can be slow, silent or cut. */
export class Link {
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer((client) => this.#relay(client));
  /** While set, bytes vanish, as behind a firewall that drops packets. */
  isSilent = false;
  connections = 0;

  private constructor(
    readonly port: number,
    private readonly serverPort: number,
    private readonly bytesPerSecond: number,
  ) {}

  static async open(serverPort: number, bytesPerSecond = Infinity): Promise<Link> {
    const link = new Link(await freePort(), serverPort, bytesPerSecond);
    await once(link.#server.listen(link.port, '127.0.0.1'), 'listening');
    return link;
  }

  #relay(client: Socket): void {
    this.connections++;
    const server = connect(this.serverPort, '127.0.0.1');
    for (const socket of [client, server]) {
      this.#sockets.add(socket.setNoDelay());
      socket.on('error', () => {});
      socket.on('close', () => [client, server].forEach((end) => this.#sockets.delete(end.destroy())));
    }
    client.on('data', (data) => this.isSilent || server.write(data));
    server.on('data', (data) => {
      if (this.isSilent) return;
      client.write(data);
      if (this.bytesPerSecond === Infinity) return;
      server.pause();
      setTimeout(() => server.resume(), (data.length / this.bytesPerSecond) * 1000).unref();
    });
  }

  cut(): void {
    this.#sockets.forEach((socket) => socket.destroy());
  }

  close(): void {
    this.#server.close();
    this.cut();
  }
}

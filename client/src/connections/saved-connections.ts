import { randomUUID } from 'node:crypto';
import * as v from 'valibot';
import type { Memento, SecretStorage } from 'vscode';
import { type Side, SIDES } from '../../../server/src/api/diagnosis';
import type { Target, Targets } from '../../../server/src/api/live';

const SECRETS = ['password', 'sslpassword'] as const;

const STATE_KEY = 'replint.connections';
const FORMAT_VERSION = 1;

const SavedConnection = v.object({
  id: v.string(),
  name: v.string(),
  // Connection strings, without their passwords.
  publisher: v.optional(v.string()),
  subscriber: v.optional(v.string()),
});
export type SavedConnection = v.InferOutput<typeof SavedConnection>;

const Stored = v.object({ version: v.literal(FORMAT_VERSION), connections: v.array(SavedConnection) });

/** The user's named connections: their strings in the editor's global state, their passwords in SecretStorage. */
export class SavedConnections {
  constructor(
    private readonly state: Pick<Memento, 'get' | 'update'>,
    private readonly secrets: Pick<SecretStorage, 'get' | 'store' | 'delete'>,
    private readonly onChange: () => void,
  ) {}

  /** Throws on what a later release wrote, so that no change here can overwrite it. */
  list(): SavedConnection[] {
    const stored = v.safeParse(Stored, this.state.get(STATE_KEY) ?? { version: FORMAT_VERSION, connections: [] });
    if (!stored.success) throw new Error('This release of Replint cannot read the saved connections. Update Replint.');
    return stored.output.connections.sort((a, b) => a.name.localeCompare(b.name));
  }

  find(id: string): SavedConnection | undefined {
    return this.list().find((connection) => connection.id === id);
  }

  /** Reads the strings afresh, so that a password never goes to a server that the connection used to name. */
  async targets(id: string): Promise<Targets> {
    const connection = this.find(id);
    if (!connection) throw new Error('This connection has been removed.');
    const targets: Partial<Record<Side, Target>> = {};
    for (const side of SIDES) {
      const text = connection[side];
      if (text === undefined) continue;
      const [password, sslpassword] = await Promise.all(
        SECRETS.map(async (name) => this.secrets.get(key(id, side, name))),
      );
      targets[side] = { text, password, sslpassword };
    }
    return targets;
  }

  /** Saves a connection. Each target's text must have been through `splitSecrets`. */
  async save(name: string, targets: Targets, id: string = randomUUID()): Promise<SavedConnection> {
    const connection = { id, name, publisher: targets.publisher?.text, subscriber: targets.subscriber?.text };
    await this.#replace(id, [connection], targets);
    return connection;
  }

  async remove(id: string): Promise<void> {
    await this.#replace(id, [], {});
  }

  async #replace(id: string, replacement: SavedConnection[], targets: Targets): Promise<void> {
    const connections = [...this.list().filter((other) => other.id !== id), ...replacement];
    for (const side of SIDES) {
      for (const name of SECRETS) {
        const secret = targets[side]?.[name];
        await (secret ? this.secrets.store(key(id, side, name), secret) : this.secrets.delete(key(id, side, name)));
      }
    }
    await this.state.update(STATE_KEY, { version: FORMAT_VERSION, connections });
    this.onChange();
  }
}

function key(id: string, side: Side, secret: string): string {
  return `${STATE_KEY}.${id}.${side}.${secret}`;
}

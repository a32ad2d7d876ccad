import { formatBytes } from '../../base/units';
import { quoteName } from '../../postgres/quote';
import { ownSlots } from '../../rules';
import type { AuditedServer, ServerObject } from '../../rules/server/server-rule';
import type { Snapshot } from './pull/snapshot';
import { type Publishers, withSubscriptions } from './pull/subscriptions';

export interface PulledServer extends AuditedServer {
  readonly snapshot: Snapshot;
  readonly publishers: Publishers;
}

interface Document {
  readonly text: string;
  /** The offsets of the comment on a setting or a slot. */
  rangeOf(node: string, subject: ServerObject): { start: number; end: number };
}

/** All audited databases as one script. Each starts with comments on what only its server shows. */
export function writeDocument(servers: readonly PulledServer[]): Document {
  const ranges = new Map<string, { start: number; end: number }>();
  let text = '';
  for (const server of servers) {
    const { node, facts, snapshot, publishers } = server;
    text += `${text && '\n'}-- replint-node ${node} ${facts.version}\n-- replint-snapshot\n`;
    text += `-- Database ${quoteName(facts.database)}, with empty stand-ins for functions and views.\n`;
    for (const [name, state] of [...settingsOf(server), ...slotsOf(server)]) {
      const start = text.length + '-- '.length;
      text += `-- ${name}${state}\n`;
      ranges.set(`${node} ${name}`, { start, end: start + name.length + state.length });
    }
    text += `\n${withSubscriptions(snapshot, publishers)}`;
  }
  return {
    text,
    rangeOf: (node, subject) => ranges.get(`${node} ${describeServerObject(subject)}`) ?? { start: 0, end: 0 },
  };
}

export function describeServerObject({ kind, name }: ServerObject): string {
  return `${kind} ${quoteName(name)}`;
}

type StateLine = [name: string, state: string];

function settingsOf({ role, facts: { version, walLevel, walLimitBytes, limits } }: AuditedServer): StateLine[] {
  const origins = version >= 18 ? 'max_active_replication_origins' : 'max_replication_slots';
  const settings =
    role === 'publisher'
      ? {
          wal_level: walLevel,
          max_replication_slots: limits.max_replication_slots,
          max_wal_senders: limits.max_wal_senders,
          max_slot_wal_keep_size: walLimitBytes === null ? -1 : formatBytes(walLimitBytes),
        }
      : {
          [origins]: limits[origins],
          max_logical_replication_workers: limits.max_logical_replication_workers,
          max_sync_workers_per_subscription: limits.max_sync_workers_per_subscription,
          max_worker_processes: limits.max_worker_processes,
        };
  return Object.entries(settings).map(([name, value]) => [`setting ${name}`, ` = ${value}`]);
}

function slotsOf(server: AuditedServer): StateLine[] {
  const states = new Map(server.readers.flatMap(({ slot }) => (slot === null ? [] : [[slot, 'missing']])));
  for (const slot of ownSlots(server)) {
    const use = slot.isActive ? 'active' : 'inactive';
    states.set(
      slot.name,
      slot.invalidation !== null ? 'lost' : `${use}, keeps ${formatBytes(slot.retainedBytes ?? 0)} of WAL`,
    );
  }
  return [...states].map(([name, state]) => [describeServerObject({ kind: 'slot', name }), `: ${state}`]);
}

import { formatBytes } from '../../base/units';
import type { Catalog } from '../../catalog/model/catalog';
import type { Site } from '../../catalog/model/objects';
import { type DatabaseObject, describeObject } from '../../postgres/database-object';
import { quoteName } from '../../postgres/quote';
import { ownSlots } from '../../rules';
import type { LiveServer } from '../../rules/server/pair-rule';
import type { PulledServer } from './pairing';
import { withSubscriptions } from './pull/subscriptions';

/** The path of the document in the spans of its findings. */
export const AUDIT_PATH = '<audit>';

interface Range {
  readonly start: number;
  readonly end: number;
}

interface Document {
  readonly text: string;
  /** Where the text has an object: its comment or its name, and failing those the heading of its database. */
  rangeOf(server: LiveServer | undefined, object: DatabaseObject): Range;
}

/** All databases as one script. Each starts with comments on what only its server shows. */
export function writeDocument(servers: readonly PulledServer[]): Document {
  const ranges = new Map<string, Range>();
  let text = '';
  const comment = (key: string, words: string): void => {
    const start = text.length + '-- '.length;
    text += `-- ${words}\n`;
    ranges.set(key, { start, end: start + words.length });
  };
  for (const server of servers) {
    const { node, facts, snapshot, publishers } = server;
    text += `${text && '\n'}-- replint-node ${node} ${facts.version}\n-- replint-snapshot\n`;
    comment(node, `Database ${quoteName(facts.database)}, with empty stand-ins for functions and views.`);
    for (const [name, state] of [...settingsOf(server), ...slotsOf(server)]) comment(`${node} ${name}`, name + state);
    text += `\n${withSubscriptions(snapshot, publishers)}`;
  }
  return {
    text,
    rangeOf(server, object) {
      const { start, end } = (server &&
        (ranges.get(`${server.node} ${describeObject(object)}`) ??
          siteOf(object, server.catalog)?.span ??
          ranges.get(server.node))) ?? { start: 0, end: 0 };
      return { start, end };
    },
  };
}

function siteOf(object: DatabaseObject, catalog: Catalog): Site | undefined {
  if ('schema' in object) return catalog.table(object.schema, object.name)?.created;
  if (object.kind === 'subscription') return catalog.subscriptions.get(object.name)?.named;
  return object.kind === 'publication' ? catalog.publications.get(object.name)?.named : undefined;
}

type StateLine = [name: string, state: string];

function settingsOf({ role, facts: { version, walLevel, walLimitBytes, limits } }: PulledServer): StateLine[] {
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

function slotsOf(server: PulledServer): StateLine[] {
  if (!server.facts.slots) return [];
  const states = new Map(server.readers.flatMap(({ slot }) => (slot === null ? [] : [[slot, 'missing']])));
  for (const slot of ownSlots(server)) {
    const use = slot.pid === null ? 'inactive' : 'active';
    const kept = slot.retainedBytes === null ? '' : `, keeps ${formatBytes(slot.retainedBytes)} of WAL`;
    states.set(slot.name, slot.invalidation === null ? use + kept : 'lost');
  }
  return [...states].map(([name, state]) => [describeObject({ kind: 'slot', name }), `: ${state}`]);
}

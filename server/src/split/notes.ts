import { inflect, listOf } from '../base/wording';
import { columnList, displayName } from '../catalog/model/catalog';
import { quoteName } from '../postgres/quote';
import { decodingCost } from '../replication/splits';
import { CONNECTION_VARIABLE } from './connection';
import type { Design } from './design';
import { keysThatBlockTruncate } from './foreign-keys';

// No line of a note starts with a name, which could then pass for a directive.

export const UNDO_NOTES = [
  'It fits a split that ran to its end or stopped anywhere, and it can be repeated. Writes may go on.',
];

export const MERGE_NOTES = [
  'Writes may go on, and nothing is copied. If it stops partway, run it again.',
  'The remaining publication keeps its actions. If TRUNCATE is not among them, you may add it now.',
];

export function titleOf({ table, ways, key }: Design): string {
  return `Spreads ${displayName(table)} over ${ways.length} subscriptions, by a hash of (${columnList(key.columns)}).`;
}

export function notesOn(design: Design): string[] {
  return ['Before you start', ...preparations(design), '', 'What it costs', ...costs(design)];
}

function preparations(design: Design): string[] {
  const { ways, old, connection, subscriber, publisher } = design;
  const count = ways.length;
  const origins = (subscriber ?? publisher).version >= 18 ? 'max_active_replication_origins' : 'max_replication_slots';
  const lines = [
    `* The publisher needs room for ${count} more in max_replication_slots and max_wal_senders.`,
    `* The subscriber needs room for ${count} more in max_logical_replication_workers,`,
    `  max_worker_processes and ${origins}. Raising any takes a restart.`,
  ];
  if (!old) lines.push(`* While the first copy runs, each of these settings needs up to ${count} more again.`);
  const isReplaceable = connection.origin !== 'copied' && connection.isReplaceable;
  return [
    ...lines,
    ...(isReplaceable ? REPLACEABLE_NOTES : CONNECTION_NOTES[connection.origin]),
    ...assumptions(design),
  ];
}

const REPLACEABLE_NOTES = [
  '* The connection string here has no password, which the subscriptions need unless a superuser',
  `  owns them. Give psql 15 or later the whole string in the environment variable ${CONNECTION_VARIABLE}.`,
];

const CONNECTION_NOTES: Record<Design['connection']['origin'], string[]> = {
  written: [],
  guessed: ["* The connection string only names the publisher's node. Plan again with the real one."],
  own: [
    '* The connection string is the one by which Replint reached the publisher, without a password.',
    '  If the subscriber needs another address or role, plan again with that connection string.',
  ],
  'password-removed': ["* The password is left out of CONNECTION. Put it in the subscriber's password file."],
  copied: [
    "* The new subscriptions get an existing one's connection string, which is read on the subscriber",
    '  and never shown. That takes psql and a superuser; otherwise plan with a connection string.',
  ],
};

function assumptions({ old, publicationTables, key, mayHaveUnseenSubscription }: Design): string[] {
  const lines: string[] = [];
  const publications = listOf(publicationTables.map(({ publication }) => quoteName(publication.name)));
  if (old) lines.push(`* The table leaves publication ${publications}, which must have no other reader.`);
  else lines.push("* The subscriber's table must exist and be empty: each subscription copies its own rows.");
  if (old && !old.subscription?.created) {
    lines.push('* The files do not show how that subscription was created. Add its options to the new ones.');
  }
  if (mayHaveUnseenSubscription) {
    lines.push(
      `* The files show no subscription to ${publications}. If the subscriber has one,`,
      '  name it with replint split --subscription to get a hand-over in place of this script.',
    );
  }
  if (key.isPartial) {
    lines.push(
      '* Only a part of the key is hashed: what a filter can hash and every unique key shares.',
      '  Rows that agree in it stay together, so the shares are even only if it has many values.',
    );
  }
  return lines;
}

function costs(design: Design): string[] {
  const { ways, actions } = design;
  const keys = keysThatBlockTruncate(design).map(({ name }) => quoteName(name));
  const droppedKeys = [
    `* The last step drops the subscriber's foreign ${inflect('key', keys.length)} ${listOf(keys)}.`,
    '  Otherwise a TRUNCATE of the other table would stall the old subscription.',
  ];
  const count = ways.length;
  const movedKeys = [
    '* An UPDATE of a hashed column can arrive as a DELETE on one subscription and an INSERT on',
    '  another. Unless the identity is FULL, that INSERT lacks unchanged large (TOASTed) values.',
  ];
  return [
    `* Decoding: each of the ${count} slots decodes all of the database's WAL, and keeps it until it is`,
    `  confirmed. Together they do roughly ${decodingCost(count)} times the work of one, so a split helps only`,
    '  when the apply worker is the limit.',
    '* Transactions arrive in pieces: each subscription commits its own share, so the subscriber',
    '  can show half of a transaction, and this table can be ahead of others or behind them.',
    '* TRUNCATE is not published: it ignores filters, and a subscription that lags would wipe the',
    '  newer rows of the others. Use DELETE.',
    ...(keys.length > 0 ? droppedKeys : []),
    ...(actions.includes('update') ? movedKeys : []),
    '* Hash partitions with a subscription each are the alternative. They decode a little less, but',
    "  need the table rebuilt, and slow the publisher's own updates.",
  ];
}

import { listOf } from '../base/wording';
import { columnList, displayName } from '../catalog/model/catalog';
import { quoteName } from '../postgres/quote';
import { decodingCost } from '../replication/splits';
import type { Design } from './design';

/** The script's opening comment. No line starts with a name, which could then pass for a directive. */
export function notesOn(design: Design): string[] {
  const { table, ways, key } = design;
  return [
    `Spreads ${displayName(table)} over ${ways.length} subscriptions, by a hash of (${columnList(key.columns)}).`,
    'Run it one statement at a time, each on the node named above it, and stop at the first',
    'error. Do not wrap it in a transaction.',
    '',
    'Before you start',
    ...preparations(design),
    '',
    'What it costs',
    ...costs(design),
  ];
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
  if (connection.caveat === 'guessed') {
    lines.push("* CONNECTION only names the publisher's node. Edit it below.");
  } else if (connection.caveat === 'password-removed') {
    lines.push("* The password is left out of CONNECTION. Put it in the subscriber's password file.");
  }
  return [...lines, ...assumptions(design)];
}

function assumptions({ old, publicationTables, key }: Design): string[] {
  const lines: string[] = [];
  const publications = listOf(publicationTables.map(({ publication }) => quoteName(publication.name)));
  if (old) lines.push(`* The table leaves publication ${publications}, so any other reader of that stops getting it.`);
  else lines.push("* The subscriber's table must exist and be empty: each subscription copies its own rows.");
  if (old && !old.subscription?.created) {
    lines.push('* The files do not show how that subscription was created. Add its options to the new ones.');
  }
  if (!old && publicationTables.length > 0) {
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

function costs({ ways, actions }: Design): string[] {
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
    '  newer rows of the others. Use DELETE, or truncate both sides once all have caught up.',
    ...(actions.includes('update') ? movedKeys : []),
    '* Hash partitions with a subscription each are the alternative. In a four-way test that Manu',
    '  posted to the PostgreSQL lists they drained 1.79-1.86x as fast as one subscription, against',
    '  1.92-1.97x for row filters. They decoded a little less, but need the table rebuilt, and cut',
    "  the publisher's own update rate to 0.56-0.79x.",
  ];
}

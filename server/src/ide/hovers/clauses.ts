import type { Span } from '../../base/source';
import { isWord } from '../../sql/lexer';
import { type Cursor, spanOf } from '../cursor';
import { expectationAfter } from '../syntax';
import { type Card, needsVersion, THROUGHPUT } from './markdown';

interface ClauseHover {
  /** The statement's first two words. */
  readonly within: RegExp;
  /** Ways to write it. */
  readonly phrases: readonly string[];
  /** The first version that has it, if not all do. */
  readonly since?: number;
  readonly text: (version: number) => string;
}

const PUBLICATION = /^\w+ publication/;
const SUBSCRIPTION = /^\w+ subscription/;
const NEEDS_REFRESH =
  'Create a new table on the subscriber first, or its first change stalls the whole subscription. Once the subscriber has the table, it drops those changes without a word until it runs REFRESH PUBLICATION.';
const NEEDS_IDENTITY =
  'A table that has no replica identity refuses UPDATE and DELETE from the moment they are published.';

/** Where phrases overlap, the earlier clause wins. */
const CLAUSES: readonly ClauseHover[] = [
  {
    within: SUBSCRIPTION,
    phrases: ['set publication', 'add publication'],
    text: () =>
      'Restarts the stream with the new list of publications, from where the slot stands, and refreshes the tables unless `refresh = false`.\n\n' +
      '**Let the slot catch up first**, until its `confirmed_flush_lsn` has passed the CREATE PUBLICATION. On a change from before that, ' +
      'a publisher up to 17 stalls for good with `publication "…" does not exist`, and one on 18 skips the publication and loses its changes.',
  },
  {
    within: SUBSCRIPTION,
    phrases: ['drop publication'],
    text: () =>
      "Stops asking for these publications at once, so changes of theirs that are still in the slot's backlog never arrive. Rows that did arrive stay. Do this before the publisher drops a publication.",
  },
  {
    within: SUBSCRIPTION,
    phrases: ['refresh publication'],
    text: () =>
      'Asks the publisher for its tables, starts to copy the new ones and forgets those that left, with their backlog. It copies nothing again after a change of filter or columns.\n\n' +
      'The subscription must be enabled, and this cannot run in a transaction.',
  },
  {
    within: PUBLICATION,
    phrases: ['create publication'],
    text: () =>
      'Names the tables and actions that pgoutput sends to whoever asks for this publication. On its own it sends nothing and keeps no WAL. Schema changes, sequences and large objects are never sent.\n\n' +
      NEEDS_IDENTITY,
  },
  {
    within: PUBLICATION,
    phrases: ['alter publication'],
    text: () =>
      'Applies to changes written after it commits. The walsender reads a publication as it was when each change was written, so this cannot repair or skip what a slot has yet to send.',
  },
  {
    within: PUBLICATION,
    phrases: ['drop publication'],
    text: (version) =>
      'Take it out of its subscriptions first. ' +
      (version >= 18
        ? 'A walsender that is still asked for it skips it, and the changes are lost.'
        : 'A walsender that is still asked for it fails at the next change, and creating it again does not help.') +
      ' No slot is dropped.',
  },
  {
    within: PUBLICATION,
    phrases: ['for all tables'],
    text: () =>
      "Every permanent table of the database, now and later, a migration tool's own included. No table can be left out or filtered, and it takes a superuser.\n\n" +
      `${NEEDS_IDENTITY} ${NEEDS_REFRESH}`,
  },
  {
    within: PUBLICATION,
    phrases: ['set tables in schema', 'set table'],
    text: (version) =>
      `Replaces **everything** in the publication: a table that this statement does not repeat stops being sent${version >= 15 ? ', and a schema, row filter or column list that it does not repeat is gone' : ''}.\n\n${NEEDS_REFRESH}`,
  },
  {
    within: PUBLICATION,
    phrases: ['drop tables in schema', 'drop table'],
    text: () =>
      'Stops sending changes written from now on. The subscriber keeps its rows. If it refreshes before its slot has caught up, it discards the backlog for these tables.',
  },
  {
    within: PUBLICATION,
    phrases: ['for tables in schema', 'add tables in schema', 'tables in schema', 'current_schema'],
    since: 15,
    text: () =>
      "Every permanent table of the schema, now and later. CURRENT_SCHEMA is looked up once, when the statement runs. It takes a superuser, overrides this publication's row filters on those tables, and rules out column lists in it.\n\n" +
      `${NEEDS_IDENTITY} ${NEEDS_REFRESH}`,
  },
  {
    within: PUBLICATION,
    phrases: ['add table'],
    text: () =>
      `Sends the changes that are written from now on, and keeps the other tables.\n\n${NEEDS_REFRESH} ${NEEDS_IDENTITY}`,
  },
  {
    within: PUBLICATION,
    phrases: ['for table', 'table'],
    text: () =>
      'Publishes these very tables: they stay in through a rename, but one that is dropped and created again is out. A partitioned table brings all its partitions, later ones too.\n\n' +
      NEEDS_IDENTITY,
  },
  {
    within: PUBLICATION,
    phrases: ['only'],
    text: () =>
      'Leaves out the tables that inherit from this one. Without it, the children of this moment are listed too, and later ones are not. It makes no difference to partitions.',
  },
  {
    within: SUBSCRIPTION,
    phrases: ['create subscription'],
    text: () =>
      'Creates a slot on the publisher, copies the tables, and starts one apply worker that replays transactions in commit order. The tables must exist here: they match by schema and name, and columns by name.\n\n' +
      "It cannot run in a transaction while it creates a slot. Each subscription has its own walsender, which reads all of the publisher's WAL and decodes every change of its database.",
  },
  {
    within: SUBSCRIPTION,
    phrases: ['alter subscription'],
    text: () =>
      'Runs on the subscriber. The apply worker restarts to take up a change to its stream, and goes on from the last transaction that it applied. The forms that refresh tables cannot run in a transaction.',
  },
  {
    within: SUBSCRIPTION,
    phrases: ['drop subscription'],
    text: () =>
      "Stops the workers and drops the publisher's slot, so it needs the publisher and cannot run in a transaction. The rows stay.\n\n" +
      'If the publisher is gone, DISABLE it and set `slot_name = NONE` first. A slot that is left behind holds WAL until `pg_drop_replication_slot`.',
  },
  {
    within: SUBSCRIPTION,
    phrases: ['connection'],
    text: (version) =>
      "How the subscriber's server, not your client, reaches the publisher: libpq keywords or a URI. The role needs REPLICATION, and SELECT on the tables for the initial copy.\n\n" +
      "The string is stored in `pg_subscription` and in dumps as it is. Keep the password in the server's password file" +
      (version >= 16 ? ', which takes an owner who is a superuser or `password_required = false`.' : '.'),
  },
  {
    within: SUBSCRIPTION,
    phrases: ['publication'],
    text: () =>
      'The `publication_names` that pgoutput is asked for. They share one slot and one apply worker, and a change that several have is sent once. Row filters are ORed, so a publication without one lifts the others.\n\n' +
      'A name that the publisher lacks is accepted here, and fails later: a publisher up to 17 stalls the stream, and one on 18 skips the publication.',
  },
  {
    within: SUBSCRIPTION,
    phrases: ['enable'],
    text: () =>
      'Starts the apply worker when this commits. It goes on from where its slot stands, and does not look for new tables: that takes REFRESH PUBLICATION.',
  },
  {
    within: SUBSCRIPTION,
    phrases: ['disable'],
    text: () =>
      'Stops the apply worker when this commits. The slot stays, and keeps WAL on the publisher until the disk fills or `max_slot_wal_keep_size` gives the slot up.',
  },
  {
    within: SUBSCRIPTION,
    phrases: ['skip'],
    since: 15,
    text: () =>
      'Skips the one transaction that finishes at `lsn`, with all of its changes. It gets past an error in applying, but not one in the walsender, such as a row filter that raises.',
  },
  {
    within: PUBLICATION,
    phrases: ['rename to'],
    text: (version) =>
      `Subscriptions ask for a publication by name, and do not follow a rename. At the next change their walsender ${version >= 18 ? 'skips the old name, and changes are lost' : 'fails on the old name'}.`,
  },
  {
    within: SUBSCRIPTION,
    phrases: ['rename to'],
    text: () =>
      'The slot keeps its name. The default `application_name` changes, which matters if `synchronous_standby_names` on the publisher lists it.',
  },
  {
    within: PUBLICATION,
    phrases: ['owner to'],
    text: () => 'Decides who may alter the publication, not who may read it: any role with REPLICATION can subscribe.',
  },
  {
    within: SUBSCRIPTION,
    phrases: ['owner to'],
    text: (version) =>
      version >= 16
        ? "The owner must be able to SET ROLE to each table's owner, unless `run_as_owner` is on. One who is not a superuser also falls under `password_required`."
        : "Changes are applied with the owner's rights, and the new owner must be a superuser.",
  },
  {
    within: /^\w+ (?:publication|subscription)/,
    phrases: ['with', 'set'],
    text: () =>
      'A list of `option = value`. A Boolean option without a value is true. CREATE gives the others their defaults, and ALTER leaves them as they are.',
  },
];

/** The clause of a publication or subscription statement that the word at `at` is part of. */
export function clauseCard(cursor: Cursor, at: number): { card: Card; span: Span } | undefined {
  const { tokens, version } = cursor;
  for (const { within, phrases, since = 0, text } of CLAUSES) {
    for (const phrase of phrases) {
      const found = findPhrase(cursor, at, phrase);
      const shape = found && expectationAfter(tokens.slice(0, found.next))?.shape;
      if (!found || !shape || !within.test(shape) || !shape.endsWith(phrase)) continue;
      const guides = phrase === 'create subscription' ? [THROUGHPUT] : [];
      const blocks = [`**${phrase.toUpperCase()}**`, needsVersion(since, version), text(version)];
      return { card: { blocks, manual: `sql-${shape.split(' ', 2).join('')}`, guides }, span: found.span };
    }
  }
  return undefined;
}

/** Where these words stand around the token at `at`; `next` is the index after them. */
function findPhrase(cursor: Cursor, at: number, phrase: string): { span: Span; next: number } | undefined {
  const words = phrase.split(' ');
  const start = at - words.indexOf(cursor.tokens[at]?.value ?? '');
  const [first, last] = [cursor.tokens[start], cursor.tokens[start + words.length - 1]];
  const isThere = start <= at && words.every((word, index) => isWord(cursor.tokens[start + index], word));
  return isThere && first && last ? { span: spanOf(cursor, first, last), next: start + words.length } : undefined;
}

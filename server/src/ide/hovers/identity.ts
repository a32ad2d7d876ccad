import type { Span } from '../../base/source';
import { displayName } from '../../catalog/model/catalog';
import { lineageOf } from '../../catalog/model/membership';
import type { Identity, Table } from '../../catalog/model/objects';
import { effectiveIdentity } from '../../catalog/model/write-check';
import { publishedBy } from '../../replication/flows';
import { isKeyIndex } from '../../replication/keys';
import { assumedReceiver, type Receiver, receivers } from '../../replication/receivers';
import type { IdentityForm } from '../../sql/command';
import { isWord, type Token } from '../../sql/lexer';
import { type Cursor, spanOf } from '../cursor';
import { tableAt } from '../objects';
import { expectationAfter } from '../syntax';
import { describeLookups, describeOldRow } from './lookup';
import { type Card, code, THROUGHPUT } from './markdown';

/** The forms of REPLICA IDENTITY, by the first word of each. */
const FORMS = new Map<string, IdentityForm>([
  ['default', 'default'],
  ['using', 'index'],
  ['full', 'full'],
  ['nothing', 'nothing'],
]);
const MANUAL = 'sql-altertable#SQL-ALTERTABLE-REPLICA-IDENTITY';

function describeForm(form: IdentityForm, version: number): string {
  switch (form) {
    case 'default':
      return 'The old row is the primary key: sent with each DELETE, and with an UPDATE only if it changed or is stored out of line. A deferrable key does not count, and no unique index steps in.';
    case 'index':
      return 'The old row is the key of this index, which must be unique, immediate, not partial, and on NOT NULL columns. If it is dropped the table has no identity: not even the primary key steps in.';
    case 'nothing':
      return 'No old row is logged, so UPDATE and DELETE fail on this table while any publication has those actions. It suits a table that is only inserted into.';
    case 'full':
      return `Every UPDATE and DELETE logs and sends the whole old row. A subscriber on ${version} looks it up by its own key${fallbackIndexes(version)}, and otherwise scans its table for each row. The publisher's indexes play no part.`;
  }
}

function fallbackIndexes(version: number): string {
  if (version < 16) return ' (other indexes count from 16)';
  const methods = version >= 18 ? 'btree, hash or range GiST' : version >= 17 ? 'btree or hash' : 'btree';
  return `, else by a ${methods} index that is not partial and starts with a sent column`;
}

/** For any word of `REPLICA IDENTITY form`, and the index that it names. */
export function identityCard(cursor: Cursor, at: number): { card: Card; span: Span } | undefined {
  const { tokens, version } = cursor;
  const start = tokens.findLastIndex(
    (token, index) => index <= at && isWord(token, 'replica') && isWord(tokens[index + 1], 'identity'),
  );
  const place = start < 0 ? undefined : expectationAfter(tokens.slice(0, start + 2))?.place;
  const form = FORMS.get(tokens[start + 2]?.value ?? '');
  const clause = tokens.slice(start, start + (form === 'index' ? 5 : form ? 3 : 2));
  const [first] = clause;
  if (place?.kind !== 'identity' || !first || at >= start + clause.length) return undefined;

  const span = spanOf(cursor, first, clause.at(-1));
  if (!form) {
    const text =
      'What the WAL keeps of the old row in an UPDATE or DELETE, so that a subscriber can find it: DEFAULT, USING INDEX, FULL or NOTHING.';
    return { card: { blocks: ['**REPLICA IDENTITY**', text], manual: MANUAL }, span };
  }
  const table = tableAt(cursor, place.table);
  const subscriber = table && cursor.topology?.derive(receivers).get(table)?.[0]?.subscriber;
  const blocks = [
    `**REPLICA IDENTITY ${form === 'index' ? 'USING INDEX' : form.toUpperCase()}**`,
    describeForm(form, subscriber?.version ?? version),
    ...(table ? consequences(cursor, table, identityOf(table, form, clause[4], cursor)) : []),
  ];
  return { card: { blocks, manual: MANUAL, guides: form === 'full' ? [THROUGHPUT] : [] }, span };
}

function identityOf(table: Table, form: IdentityForm, indexName: Token | undefined, { execution }: Cursor): Identity {
  if (execution && table.identity.site?.execution === execution && table.identity.form === form) return table.identity;
  const index = table.indexes.find(({ name }) => name === indexName?.value);
  // The server may have refused this statement.
  const qualifies = index && isKeyIndex(index);
  return { form: form === 'index' && !qualifies ? 'unknown' : form, index, site: undefined };
}

/** What follows for this table if it has this identity, which a later statement may have replaced. */
function consequences({ topology, catalog }: Cursor, table: Table, identity: Identity): (string | false)[] {
  if (!topology || !catalog || identity.form === 'unknown') return [];
  const name = code(displayName(table));
  const isFinal =
    identity.form === table.identity.form && (identity.form !== 'index' || identity.index === table.identity.index);
  const supposed: Table = { ...table, identity };
  const isPublished = publishedBy(table, catalog).length > 0;
  if (!isPublished && topology.flows.some(({ target }) => target === table)) {
    return [
      `${name} only receives rows on this node. The publisher's identity decides what is sent; here only USING INDEX matters, as the key to find rows by.`,
    ];
  }
  const known = lineageOf(table).flatMap((each) => topology.derive(receivers).get(each) ?? []);
  const suppose = (receiver: Receiver): Receiver => ({
    ...receiver,
    table: receiver.table === table ? supposed : receiver.table,
    target: receiver.target === table ? supposed : receiver.target,
  });
  const readers = isPublished ? known : [assumedReceiver(table, catalog)];
  return [
    !isFinal && `After all migrations ${name} has another identity. With this one:`,
    `The old row of ${name} is ${describeOldRow(supposed)}.${isPublished ? '' : ' No publication in the files has the table.'}`,
    effectiveIdentity(supposed).kind !== 'none' && describeLookups(readers.map(suppose)),
    table.isPartitioned && 'Partitions do not inherit this: set it on each of them too.',
  ];
}

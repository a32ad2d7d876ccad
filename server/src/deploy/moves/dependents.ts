import { displayName, findColumn } from '../../catalog/model/catalog';
import type { Table } from '../../catalog/model/objects';
import { quoteName } from '../../postgres/quote';
import { wordsIn } from '../clauses';
import { type Mirror, nameKey, partKey } from '../mirror';
import { terminated } from '../pending';
import type { Target } from './lookup';

// What a subscriber has built on its tables by itself, and what makes its server refuse a move.

/** The subscriber's views that read a table, or one column of it, and that no move has touched. */
function viewsOn(mirror: Mirror, own: Table | undefined, column?: string): Table[] {
  const relations = mirror.reader.catalog?.tables() ?? [];
  return relations.filter(({ kind, schema, name, created }) => {
    const text = kind.endsWith('view') ? created?.execution.statement.text : undefined;
    // The migration gets past a view that the publisher has too.
    if (!own || text === undefined || mirror.timeline.catalog.table(schema.name, name)) return false;
    const words = wordsIn(text);
    if (!words.includes(own.name) || mirror.hasAltered(name)) return false;
    // In a join, a column's name or a star may be another table's.
    const others = relations.filter((other) => other !== own && other.name !== name && words.includes(other.name));
    if (column === undefined || (others.length === 0 && /(?:\bselect\s+|[.,]\s*)\*/i.test(text))) return true;
    return words.includes(column) && others.every((other) => other.columnsKnown && !findColumn(other, column));
  });
}

/** The server refuses to drop or retype a column that a view reads, or that a publication filters by or lists. */
export function refuseIfHeld(target: Target, name: string, cascade = false): void {
  const {
    mirror,
    counterpart: { own },
    span,
  } = target;
  const { node } = mirror.reader;
  const entry = own?.publicationTables
    .values()
    .find(({ columns = [], filter }) =>
      [...columns, ...(filter?.columns.values() ?? [])].some((each) => each.name === name),
    );
  if (entry) {
    mirror.refuse(
      span,
      `Publication ${quoteName(entry.publication.name)} on ${node} names column ${quoteName(name)}, so it cannot change there. Take it out of that publication in an earlier release.`,
    );
  }
  if (!cascade) clearViews(target, name);
}

/** A view has to go before what it reads can change. That is for the subscriber's own files to do. */
export function clearViews(
  { mirror, moment, before, counterpart, span }: Omit<Target, 'after'>,
  column?: string,
): void {
  const { node } = mirror.reader;
  for (const view of viewsOn(mirror, counterpart.own, column)) {
    const own = mirror.ownPending.find(({ statement }) => wordsIn(statement.text).includes(view.name))?.statement;
    if (!own) {
      const subject = column === undefined ? before.label : `column ${quoteName(column)}`;
      mirror.refuse(
        span,
        `View ${displayName(view)} on ${node} reads ${subject}, so that cannot change there. Drop the view in a new migration of ${node}.`,
      );
    } else if (own.command.kind === 'drop') {
      mirror.add(moment, undefined, {
        span,
        sql: terminated(own),
        what: `drops view ${displayName(view)}`,
        alters: [...own.command.targets.map(({ name }) => nameKey(name)), partKey(before, '#shape')],
      });
    }
  }
}

import type { Span } from '../../base/source';
import type { Column } from '../../catalog/model/objects';
import type { SchemaChange } from '../../deploy/change';
import { changesValues, isSameType } from '../../deploy/conversions';
import { hasConnector } from '../../deploy/readers';
import type { Sending, TableState } from '../../deploy/table-state';
import { isBuiltOn, type Moment } from '../../deploy/timeline';
import { newChanges } from '../../deploy/verdict';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import { typeSql } from '../../replication/column-types';
import type { Topology } from '../../replication/topology';
import type { Report, Rule } from '../rule';
import { tableObject } from '../wording';

export const consumerContractChange: Rule = {
  id: 'consumer-contract-change',
  severity: 'info',
  summary: 'A new migration renames, drops or retypes what a consumer other than PostgreSQL receives.',
  page: {
    problem: `
A connector such as Debezium runs no migration. It learns of a change from the next row, and passes that on under the new
name or type. The stream goes on, but whatever reads its topics or tables finds a field gone, or of another type, or a
topic that has fallen silent.

The rule speaks where a new migration renames or drops a table, a column or an enum label that a connector receives, changes
a column's type, or takes a table or a column out of its publication. New tables and columns break nothing, and get no
note. It looks only at the newest migration, or at those that \`--since\` selects.`,
    remedy: `
Get the consumers ready first. Or add the new column beside the old one, write to both, and drop the old one once nothing
reads it.`,
    example: {
      deployed: `
CREATE TABLE orders (id bigint PRIMARY KEY, total numeric);
CREATE PUBLICATION dbz_publication FOR TABLE orders;`,
      bad: 'ALTER TABLE orders RENAME COLUMN total TO amount;',
      good: 'ALTER TABLE orders ADD COLUMN amount numeric;',
    },
    manual: 'logical-replication-restrictions.html',
  },

  *check(topology) {
    const reported = new Set<string>();
    for (const report of topology.derive(newChanges).flatMap((change) => reportsOn(topology, change))) {
      // A change to a partitioned table is one to each of its partitions too.
      const place = `${report.at.file.path} ${report.at.start}`;
      if (!reported.has(place)) yield report;
      reported.add(place);
    }
  },
};

function reportsOn(topology: Topology, { timeline: { moments, start, end } }: SchemaChange): Report[] {
  const sendingsOf = (state: TableState | undefined): Sending[] =>
    state?.sendings.filter(({ publication, isNamed }) => isNamed && hasConnector(topology, publication)) ?? [];
  const sends = (state: TableState | undefined, column: Column): boolean =>
    sendingsOf(state).some(({ columns }) => columns.has(state?.columns.get(column)?.name ?? ''));

  return [...start.values()].flatMap((first) => {
    const { table } = first;
    const [sending] = sendingsOf(first);
    const last = end.get(table);
    if (!sending) return [];
    const report = (at: Span, what: string): Report => ({
      at,
      message: `This ${what}, which the consumer of publication ${quoteName(sending.publication)} receives.`,
      help: 'The stream goes on, but what reads from the connector may break. Get it ready before this migration runs.',
      object: tableObject(table),
    });
    /** The last moment at which something about the table became true. */
    const turning = (holds: (state: TableState | undefined) => boolean): Moment | undefined =>
      holds(last)
        ? moments.findLast(
            ({ before, after }) => before.has(table) && !holds(before.get(table)) && holds(after.get(table)),
          )
        : undefined;

    const gone = turning((state) => sendingsOf(state).length === 0);
    if (gone) return report(spanIn(gone, table), last ? `stops publishing ${first.label}` : `drops ${first.label}`);
    const renamed = turning((state) => state?.sql !== first.sql);
    const ofColumns = [...first.columns].flatMap(([column, { name, type }]) => {
      if (!sends(first, column)) return [];
      const label = `column ${quoteName(name)} of ${first.label}`;
      const now = last?.columns.get(column);
      const lost = turning((state) => !sends(state, column));
      if (lost) return report(spanIn(lost, column), `${now ? 'stops publishing' : 'drops'} ${label}`);
      const named = turning((state) => state?.columns.get(column)?.name !== name);
      const retyped = moments.findLast((moment) => retypes(moment, first, column));
      const relabelled = moments.flatMap(({ statement: { command }, type: altered }) =>
        command.kind === 'rename-enum-label' && altered && isBuiltOn(type, altered) ? command : [],
      );
      return [
        ...(named ? [report(spanIn(named, column), `renames ${label}`)] : []),
        ...(retyped && now?.type ? [report(spanIn(retyped, column), `converts ${label} to ${typeSql(now.type)}`)] : []),
        ...relabelled.map(({ type: written, from }) =>
          report(written.span, `renames ${quoteLiteral(from)}, a value of ${label}`),
        ),
      ];
    });
    return [...(renamed ? [report(spanIn(renamed, table), `renames ${first.label}`)] : []), ...ofColumns];
  });
}

function retypes({ statement: { command }, before, after }: Moment, { table }: TableState, column: Column): boolean {
  const [was, is] = [before, after].map((states) => states.get(table)?.columns.get(column));
  const action =
    command.kind === 'alter-table' && is
      ? command.actions.find((each) => each.kind === 'set-type' && each.column.name === is.name)
      : undefined;
  return (
    action?.kind === 'set-type' &&
    (!isSameType(was?.type, is?.type) || changesValues(action.using, action.column.name, action.type))
  );
}

/** A partition's column is named by its parent's. */
function spanIn({ references, statement }: Moment, subject: { name: string }): Span {
  const reference =
    references.find(({ object }) => object === subject) ??
    references.find(({ object }) => object.name === subject.name);
  return reference?.name.span ?? statement.span;
}

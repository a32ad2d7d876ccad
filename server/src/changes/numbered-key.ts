import { displayName, findColumn, sqlName } from '../catalog/model/catalog';
import { primaryKeyOf } from '../catalog/model/write-check';
import type { Receiver } from '../replication/receivers';
import type { Topology } from '../replication/topology';
import type { Remedy } from './change';
import { copyTablesAgain, flowsOfTables } from './copy-tables';
import { isLossy, runStep, type Step } from './step';
import type { TableChange } from './table-change';

/**
 * Gives a table a new, numbered key on the publisher and on its described subscribers. Only a new copy brings the
 * numbers across, which no migration file can do, so this has nothing but steps.
 */
export function numberOnSubscribers(
  topology: Topology,
  { result: table, statements, action }: TableChange,
  readers: readonly Receiver[],
): Remedy | undefined {
  const [name, publisher] = [table.columns.at(-1)?.name, readers[0]?.publisher];
  const original = publisher?.table(table.schema.name, table.name);
  const flows = flowsOfTables(topology, original ? [original] : []);
  const isPlain = flows.every(
    ({ target, sources }) =>
      name &&
      target?.columnsKnown &&
      !target.isPartitioned &&
      !target.partitionOf &&
      !findColumn(target, name) &&
      !primaryKeyOf(target) &&
      sources.every(({ publicationTable }) => !publicationTable?.columns),
  );
  if (!name || !publisher || !isPlain) return undefined;

  const alter = (node: string, clause: string, why: string): Step =>
    runStep(node, `ALTER TABLE ${sqlName(table)} ${clause};`, why);
  const nodes = [...new Set(flows.map(({ link }) => link.home.node))];
  const keys = nodes.map((node) =>
    alter(node, `ADD PRIMARY KEY (${name})`, 'The table is empty, so it can take the key.'),
  );
  const copy = copyTablesAgain(topology, flows, { whileEmpty: keys });
  if (copy.filter(isLossy).length < nodes.length) return undefined;
  const heldBack =
    original?.identity.form === 'default'
      ? ['Keeps refusing updates and deletes until the subscriber has the key.']
      : [];
  return {
    title: `For ${displayName(table)}, ${action} on both sides, and copy the table again`,
    safety: 'unsafe',
    changes: [
      ...nodes.map((node) => alter(node, `ADD COLUMN ${name} bigint`, 'The subscriber needs the column first.')),
      ...heldBack.map((why) => alter(publisher.node, 'REPLICA IDENTITY NOTHING', why)),
      ...statements.filter((each) => !each.setsIdentity).map(({ sql, why }) => runStep(publisher.node, sql, why)),
      ...copy,
      alter(publisher.node, 'REPLICA IDENTITY DEFAULT', 'From here on the key tells which row changed.'),
    ],
  };
}

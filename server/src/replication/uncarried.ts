import { groupBy } from '../base/collections';
import { type Catalog, findColumn } from '../catalog/model/catalog';
import { leavesOf, lineageOf } from '../catalog/model/membership';
import type { Table } from '../catalog/model/objects';
import type { Action } from '../postgres/options';
import { counterpart } from './compare/difference';
import { sentTest } from './receivers';
import type { TableFlow } from './topology';

/** A publisher's table of which the streams may not bring everything. */
export interface UncarriedTable {
  readonly table: Table;
  readonly target: Table | undefined;
  readonly reason:
    | 'unlogged'
    | 'unpublished'
    | 'unrefreshed'
    /** Its publications leave out an action, a column, or rows. */
    | 'actions'
    | 'columns'
    | 'filtered'
    /** It was taken up with `copy_data = false`. */
    | 'uncopied';
  readonly flows: readonly TableFlow[];
}

/** Whether a subscription has picked a table up, and with a copy or without. */
type CopyOf = (flow: TableFlow) => 'pending' | 'done' | 'skipped' | undefined;

const ROW_ACTIONS: readonly Action[] = ['insert', 'update', 'delete'];

export function uncarriedTables(
  publisher: Catalog,
  subscriber: Catalog,
  flows: readonly TableFlow[],
  copyOf: CopyOf,
): UncarriedTable[] {
  const uncarried = [...groupBy(flows, ({ table }) => table)].flatMap(([table, all]): UncarriedTable[] => {
    const { target } = all[0];
    const picked = all.filter(copyOf);
    if (picked.length === 0) return [{ table, target, reason: 'unrefreshed', flows: all }];
    const reason = shortcomingOf(table, picked, copyOf);
    return reason ? [{ table, target, reason, flows: picked }] : [];
  });

  const published = new Set(flows.flatMap(({ leaves }) => leaves.map(({ table }) => table)));
  const isUnpublished = (leaf: Table): boolean => leaf.kind === 'table' && !published.has(leaf);
  const wholes = new Set<Table>();
  for (const leaf of publisher.tables().filter((table) => !table.isPartitioned && isUnpublished(table))) {
    const isPlain = (table: Table): boolean => isUnpublished(table) && table.persistence === 'permanent';
    const root = lineageOf(leaf).at(-1) ?? leaf;
    if (!wholes.has(root)) wholes.add(leavesOf(root).every(isPlain) ? root : leaf);
  }
  for (const table of wholes) {
    const reason = table.persistence === 'permanent' ? 'unpublished' : 'unlogged';
    uncarried.push({ table, target: counterpart(table, subscriber), reason, flows: [] });
  }
  return uncarried;
}

function shortcomingOf(
  table: Table,
  flows: readonly TableFlow[],
  copyOf: CopyOf,
): UncarriedTable['reason'] | undefined {
  const sources = flows.flatMap((flow) => flow.sources);
  if (!ROW_ACTIONS.every((action) => sources.some(({ publication }) => publication.publish.value.has(action))))
    return 'actions';
  const withholdsColumn = (flow: TableFlow): boolean => {
    const isSent = sentTest(flow);
    return table.columns.some(({ name }) => {
      const column = flow.target && findColumn(flow.target, name);
      return column !== undefined && !column.generated && !isSent(name);
    });
  };
  if (flows.some(withholdsColumn)) return 'columns';
  if (sources.every(({ filter }) => filter)) return 'filtered';
  return flows.every((flow) => copyOf(flow) === 'skipped') ? 'uncopied' : undefined;
}

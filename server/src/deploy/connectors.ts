// What new migrations mean for connectors, which run no migration and learn of a change from the next row.
import type { Span } from '../base/source';
import { listOf } from '../base/wording';
import type { Column, Table } from '../catalog/model/objects';
import { quoteLiteral, quoteName } from '../postgres/quote';
import type { Connector } from '../project/consumers/connector';
import { typeSql } from '../replication/column-types';
import type { Topology } from '../replication/topology';
import { changesValues, isSameType } from './conversions';
import type { PlanRemark } from './move';
import type { TableState } from './table-state';
import { isBuiltOn, type Moment, type Timeline } from './timeline';

/** A rename, a drop or a new type of something that a consumer other than PostgreSQL receives. */
export interface ContractChange {
  readonly span: Span;
  readonly table: Table;
  /** A sentence that names the change and who receives it. */
  readonly message: string;
  readonly connectors: readonly Connector[];
}

export const CONTRACT_ADVICE =
  'The stream goes on, but what reads from the connector may break. Get it ready before this migration runs.';

/** A consumer that gets a table before the new migrations. */
interface Recipient {
  readonly label: string;
  readonly connector: Connector | undefined;
  /** The names of the columns that it gets of the table as that is at some moment; undefined if it gets nothing. */
  columnsAt(state: TableState | undefined): ReadonlySet<string> | undefined;
}

function recipientsOf(topology: Topology, { catalog }: Timeline, first: TableState): Recipient[] {
  const sentBy = (name: string | undefined, state: TableState | undefined): ReadonlySet<string> | undefined =>
    state?.sendings.find(({ publication, isNamed }) => isNamed && publication === name)?.columns;
  const connectors = topology.connectors.flatMap(({ connector, publisher }) =>
    publisher === catalog ? connector : [],
  );
  const declared = connectors.flatMap((connector): Recipient | [] => {
    const { label, mode, publication } = connector;
    if (!connector.streams || connector.captures(first.schema, first.name) === false) return [];
    // The replay shows a filtered publication as it will be, without a table that the migration renames or drops.
    const followsLists = connector.word('plugin.name', 'decoderbufs') === 'decoderbufs' || mode === 'filtered';
    const getsAll = followsLists && connector.captures(first.schema, first.name) && !sentBy(publication, first);
    const columnsAt = (state: TableState | undefined): ReadonlySet<string> | undefined =>
      getsAll && state ? new Set([...state.columns.values()].map(({ name }) => name)) : sentBy(publication, state);
    return { label: `connector ${label}`, connector, columnsAt };
  });
  const { options } = topology.deployment.plan;
  const others = first.sendings
    .map(({ publication }) => publication)
    .filter((name) => options.hasOtherConsumer(name) || !connectors.some(({ publication }) => publication === name))
    .filter((name) => topology.hasExternalConsumer(name))
    .map((name): Recipient => ({
      label: `the consumer of publication ${quoteName(name)}`,
      connector: undefined,
      columnsAt: (state) => sentBy(name, state),
    }));
  return [...declared, ...others].filter((recipient) => recipient.columnsAt(first));
}

export function contractChanges(topology: Topology, timeline: Timeline): ContractChange[] {
  const changes = [...timeline.start.values()].flatMap((first) =>
    changesTo(timeline, first, recipientsOf(topology, timeline, first)),
  );
  // A change to a partitioned table is one to each of its partitions too.
  const places = new Map(
    changes.toReversed().map((change) => [`${change.span.file.path} ${change.span.start}`, change]),
  );
  return [...places.values()].reverse();
}

function changesTo({ moments, end }: Timeline, first: TableState, recipients: readonly Recipient[]): ContractChange[] {
  if (recipients.length === 0) return [];
  const { table } = first;
  const last = end.get(table);
  const change = (span: Span, what: string, those: readonly Recipient[]): ContractChange => {
    const labels = [...new Set(those.map(({ label }) => label))];
    const message = `This ${what}, which ${listOf(labels)} ${labels.length > 1 ? 'receive' : 'receives'}.`;
    return { span, table, message, connectors: those.flatMap(({ connector }) => connector ?? []) };
  };
  /** The last moment at which something about the table became true. */
  const turning = (holds: (state: TableState | undefined) => boolean): Moment | undefined =>
    holds(last)
      ? moments.findLast(
          ({ before, after }) => before.has(table) && !holds(before.get(table)) && holds(after.get(table)),
        )
      : undefined;

  const gone = turning((state) => recipients.every((each) => !each.columnsAt(state)));
  if (gone) return [change(spanIn(gone, table), `${last ? 'stops publishing' : 'drops'} ${first.label}`, recipients)];
  const renamed = turning((state) => state?.sql !== first.sql);
  const ofColumns = [...first.columns].flatMap(([column, { name, type }]) => {
    const getting = recipients.filter(
      (each) =>
        each.columnsAt(first)?.has(name) &&
        each.connector?.passes('column', `${first.schema}.${first.name}.${name}`) !== false,
    );
    if (getting.length === 0) return [];
    const label = `column ${quoteName(name)} of ${first.label}`;
    const now = last?.columns.get(column);
    const lost = turning(
      (state) => !getting.some((each) => each.columnsAt(state)?.has(state?.columns.get(column)?.name ?? '')),
    );
    if (lost) return change(spanIn(lost, column), `${now ? 'stops publishing' : 'drops'} ${label}`, getting);
    const named = turning((state) => state?.columns.get(column)?.name !== name);
    const retyped = moments.findLast((moment) => retypes(moment, first, column));
    const relabelled = moments.flatMap(({ statement: { command }, type: altered }) =>
      command.kind === 'rename-enum-label' && altered && isBuiltOn(type, altered) ? command : [],
    );
    return [
      ...(named ? [change(spanIn(named, column), `renames ${label}`, getting)] : []),
      ...(retyped && now?.type
        ? [change(spanIn(retyped, column), `converts ${label} to ${typeSql(now.type)}`, getting)]
        : []),
      ...relabelled.map(({ type: written, from }) =>
        change(written.span, `renames ${quoteLiteral(from)}, a value of ${label}`, getting),
      ),
    ];
  });
  return [...(renamed ? [change(spanIn(renamed, table), `renames ${first.label}`, recipients)] : []), ...ofColumns];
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

/** What a plan has no SQL for: consumers to get ready, and connectors that publish a new table only when they start. */
export function connectorNotes(topology: Topology, timeline: Timeline): PlanRemark[] {
  const { catalog, start, end } = timeline;
  const restarts = topology.allConnectors.flatMap(({ connector, publisher }): PlanRemark | [] => {
    if (publisher?.node !== catalog.node || connector.mode !== 'filtered' || !connector.publication) return [];
    const added = [...end.values()].filter(
      ({ table, schema, name, partitionOf }) => !start.has(table) && !partitionOf && connector.captures(schema, name),
    );
    const tables = listOf(added.map(({ label }) => label));
    const message = `Restart connector ${connector.label} after these steps, and before ${tables} ${added.length > 1 ? 'are' : 'is'} written to. Only its start adds a table to its publication.`;
    return added.length > 0 ? { span: connector.settings.placeOf('publication.autocreate.mode'), message } : [];
  });
  const changes = contractChanges(topology, timeline).map(({ span, message }) => ({
    span,
    message: `${message} ${CONTRACT_ADVICE}`,
  }));
  return [...changes, ...restarts];
}

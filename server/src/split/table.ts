import { isAbsolute } from 'node:path';
import { didYouMean } from '../base/spelling';
import { listOf } from '../base/wording';
import { type Catalog, displayName, sqlName } from '../catalog/model/catalog';
import { isPublishable, publishedTablesOf } from '../catalog/model/membership';
import type { Table } from '../catalog/model/objects';
import { quoteName } from '../postgres/quote';
import { flowsFrom } from '../replication/flows';
import type { TableFlow, Topology } from '../replication/topology';
import { topologiesAround } from '../review/sibling-topologies';
import type { Review } from '../review/workspace';
import { isName, isSymbol, tokenize } from '../sql/lexer';
import { refuse, refuseUnseen } from './refusal';
import type { SplitTarget } from './request';

/** The publisher's table that is to be split. */
export interface TableToSplit {
  readonly topology: Topology;
  readonly publisher: Catalog;
  readonly table: Table;
  /** Every way in which its rows, or some of them, reach a subscription. */
  readonly flows: readonly TableFlow[];
}

export function findTableToSplit(review: Review, target: SplitTarget, subscription: string | undefined): TableToSplit {
  const nearby = target.path === undefined ? [] : topologiesAround(review, target.path);
  const topologies = nearby.length > 0 ? nearby : review.topologies;
  const everyTable = topologies.flatMap((topology) =>
    topology.catalogs
      .filter(({ node }) => node === (target.from ?? node))
      .flatMap((publisher) => publisher.tables().map((table) => ({ topology, publisher, table }))),
  );
  const isMeant = nameTest(target.table);
  const candidates = everyTable
    .filter(({ table }) => isMeant(table))
    .map((each) => ({ ...each, flows: flowsFrom(each.table, each.topology) }));

  const [subject, ...rivals] = narrow(candidates, [
    ({ table }) => table.schema.name === 'public',
    ({ table }) => table.created !== undefined && isAbsolute(table.created.span.file.path),
    ({ flows }) => flows.some(({ link }) => link.subscription.name === subscription),
    ({ flows }) => flows.length > 0,
    ({ table, publisher }) => publishedTablesOf(table, publisher).length > 0,
    ({ table, topology }) => topology.deployment.plan.histories.some((own) => own === table.created?.execution.history),
    ({ publisher }) => publisher.node === 'publisher',
    ({ publisher }) => publisher.subscriptions.values().length === 0,
  ]);
  if (!subject) {
    const where = target.from === undefined ? '' : ` on the node ${quoteName(target.from)}`;
    const names = everyTable.map(({ table }) => displayName(table));
    const lacking = `no table ${JSON.stringify(target.table)}${where}.${didYouMean(target.table, names)}`;
    if (everyTable[0]?.publisher.isSnapshot) refuse(`There is ${lacking} Check its name and schema.`);
    refuseUnseen(`The files have ${lacking}`, 'Check its name');
  }
  refuseRivals(subject, rivals);
  const { table } = subject;
  if (!isPublishable(table)) {
    const kind = table.kind === 'table' ? `${table.persistence} table` : table.kind;
    refuse(`PostgreSQL cannot publish the ${kind} ${displayName(table)}. Choose an ordinary, logged table.`);
  }
  return subject;
}

/** A shell takes the quotes off `"Orders"`, so the name also counts as it stands. */
function nameTest(written: string): (table: Table) => boolean {
  const tokens = tokenize(written);
  const isPlain = tokens.length % 2 === 1 && tokens.every((each, at) => (at % 2 ? isSymbol(each, '.') : isName(each)));
  const [name, , schema, ...rest] = isPlain ? tokens.map(({ value }) => value).reverse() : [];
  return (table) =>
    (rest.length === 0 && table.name === name && table.schema.name === (schema ?? table.schema.name)) ||
    [table.name, `${table.schema.name}.${table.name}`].includes(written);
}

/** Keeps what meets each preference in turn, unless nothing does. */
function narrow<Item>(items: Item[], preferences: ((item: Item) => boolean)[]): Item[] {
  return preferences.reduce((left, prefers) => (left.some(prefers) ? left.filter(prefers) : left), items);
}

function refuseRivals(subject: TableToSplit, rivals: readonly TableToSplit[]): void {
  const all = [subject, ...rivals];
  const name = displayName(subject.table);
  const names = new Set(all.map(({ table }) => sqlName(table)));
  if (names.size > 1) {
    const reason = `That name fits ${listOf([...names])}. Write the one you mean, in quotes where it needs them.`;
    refuse(reason, { lacks: { field: 'table', options: [...names] } });
  }
  if (rivals.some(({ topology }) => topology !== subject.topology)) {
    refuseUnseen(`Several unrelated projects have a table ${name}.`, 'Start from a file of the one you mean');
  }
  if (rivals.length > 0) {
    const nodes = all.map(({ publisher }) => publisher.node);
    const reason = `${name} is on the nodes ${listOf(nodes.map(quoteName))}. Choose the publisher.`;
    refuse(reason, { choice: { field: 'from', nodes } });
  }
}

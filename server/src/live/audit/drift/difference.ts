import type { Catalog } from '../../../catalog/catalog';
import type { Column, Publication, Table } from '../../../catalog/model';
import type { History } from '../../../project/plan';
import type { Topology } from '../../../replication/topology';
import { quoteName } from '../../../sql/quote';
import type { Span } from '../../../sql/source';
import type { Step } from './migration';

/** A database as the migrations leave it. */
export interface Described {
  readonly catalog: Catalog;
  readonly topology: Topology;
  /** The history that a new migration for it would join. */
  readonly history: History | undefined;
}

/** A database as its server has it. */
export interface Deployed {
  /** `the publisher` or `the subscriber`. */
  readonly name: string;
  readonly catalog: Catalog;
}

/** A publication that both have: as the migrations make it, and as it actually is. */
export interface Comparison {
  readonly publication: Publication;
  readonly actual: Publication;
  readonly described: Described;
  readonly server: Deployed;
}

export interface Difference {
  readonly described: Described;
  readonly object: string;
  readonly message: string;
  /** What the migrations say that the server contradicts, if they say anything. */
  readonly inFiles?: Span;
  /** The place in the audit's document. */
  readonly onServer?: Span;
  /** What brings the migrations to the server's state. */
  readonly steps: readonly Step[];
}

export function aboutPublication(
  { name }: Publication,
  described: Described,
): Pick<Difference, 'described' | 'object'> {
  return { described, object: `publication ${quoteName(name)}` };
}

export function counterpart(table: Table, catalog: Catalog): Table | undefined {
  return catalog.table(table.schema.name, table.name);
}

/** In any order. */
export function sameNames(first: readonly Column[], second: readonly Column[]): boolean {
  return first.length === second.length && first.every(({ name }) => second.some((other) => other.name === name));
}

import type { Catalog } from '../../catalog/model/catalog';
import type { Column, Publication, PublicationTable, Site, Subscription, Table } from '../../catalog/model/objects';
import type { History } from '../../project/plan';
import type { Topology } from '../topology';
import type { PublicationOption } from './publication-options';

/** A database as the migrations leave it. */
export interface DatabaseInFiles {
  readonly catalog: Catalog;
  readonly topology: Topology;
  /** The history that a new migration for it would join. */
  readonly history: History | undefined;
}

/** One way in which a server's catalog differs from the files'. `expected` is from the files, `actual` from the server. */
export type Difference = { readonly described: DatabaseInFiles } & (
  | { readonly kind: 'publication-missing'; readonly expected: Publication }
  | { readonly kind: 'publication-extra'; readonly actual: Publication }
  | { readonly kind: 'all-tables'; readonly expected: Publication; readonly actual: Publication }
  | { readonly kind: 'option'; readonly expected: PublicationOption; readonly actual: PublicationOption }
  | { readonly kind: 'table-missing'; readonly expected: PublicationTable; readonly actual: Publication }
  | { readonly kind: 'table-extra'; readonly actual: PublicationTable }
  | {
      readonly kind: 'row-filter' | 'column-list';
      readonly expected: PublicationTable;
      readonly actual: PublicationTable;
    }
  /** The site is where the side that has the schema adds it. */
  | {
      readonly kind: 'schema-missing' | 'schema-extra';
      readonly schema: string;
      readonly site: Site;
      readonly actual: Publication;
    }
  | { readonly kind: 'identity'; readonly expected: Table; readonly actual: Table }
  | { readonly kind: 'subscription-missing'; readonly expected: Subscription }
  | { readonly kind: 'subscription-extra'; readonly actual: Subscription }
  /** The setting is `enabled`, `publications` or an option. The site is where the files give it. */
  | {
      readonly kind: 'subscription-setting';
      readonly actual: Subscription;
      readonly setting: string;
      readonly inFiles: string;
      readonly onServer: string;
      readonly site: Site;
    }
);

export function counterpart(table: Table, catalog: Catalog): Table | undefined {
  return catalog.table(table.schema.name, table.name);
}

/** Whether two lists have columns of the same names, in any order. */
export function sameNames(first: readonly Column[], second: readonly Column[]): boolean {
  return first.length === second.length && first.every(({ name }) => second.some((other) => other.name === name));
}

import { quoteName, quoteQualified } from '../../postgres/quote';
import type { CatalogEvent } from './events';
import { Journal, Registry } from './journal';
import { mayPass, type NameTest } from './name-test';
import type { Column, Publication, Schema, Site, StoredRoutine, Subscription, Table } from './objects';
import type { Aspect, Unfollowed } from './unfollowed';

/** One database as its files leave it. What they do not show may exist all the same. */
export class Catalog {
  readonly journal = new Journal();
  readonly schemas = new Registry<string, Schema>();
  readonly publications = new Registry<string, Publication>();
  /** Publications FOR ALL TABLES or for a schema, which reach tables that they do not name. */
  readonly broadPublications = new Registry<Publication, Publication>();
  readonly subscriptions = new Registry<string, Subscription>();
  /** Functions and procedures, by unqualified name. */
  readonly routines = new Registry<string, StoredRoutine>();
  readonly collations = new Registry<string, string>();
  readonly extensions = new Registry<string, string>();
  /** Objects that are kept although they may not exist, each with the statement that raised the doubt. */
  readonly doubted = new Registry<object, Site>();
  readonly events: readonly CatalogEvent[] = [];
  /** A whole catalog, so that what it lacks is absent. */
  isSnapshot = false;
  /** All text that could not be followed, in order. */
  readonly unfollowedTexts: readonly Unfollowed[] = [];
  /** For each object, the text that last turned an aspect of it from known to unknown. */
  readonly hidden = new Registry<object, Partial<Record<Aspect, Unfollowed>>>();
  /** The tables and publications in the order in which statements used them. */
  readonly used: readonly (Table | Publication)[] = [];
  /** How far into `used` each effect of unfollowed text has been applied. */
  readonly sweeps = new Registry<string, number>();
  /** The names under which unfollowed text may have made relations. */
  readonly unseenTables = new Registry<string, { of: NameTest; site: Site }>();
  /** The latest SQL that could not be followed and may have made publications or subscriptions. */
  unfollowed: Site | undefined;
  /** The latest DROP that does not parse. */
  unfollowedRemoval: Site | undefined;
  /** The removals that may not run, by the names that they would free. */
  readonly skippedRemovals = new Registry<string, () => void>();
  /** The event triggers that may give each new table a key or an identity, by name. */
  readonly tableTriggers = new Registry<string, Unfollowed>();
  /** The statements about roles, owners and row security, unread, each with the search path that it ran under. */
  readonly accessStatements: readonly { site: Site; searchPath: readonly string[] }[] = [];
  /** Schemas that earlier files, a role or the database put on the search path. */
  pathHints: readonly string[] = [];

  constructor(
    readonly node: string,
    /** The major version of PostgreSQL, which may be newer than any that Replint knows. */
    readonly version: number,
  ) {}

  table(schema: string, name: string): Table | undefined {
    return this.schemas.get(schema)?.tables.get(name);
  }

  tables(): Table[] {
    return this.schemas.values().flatMap((schema) => schema.tables.values());
  }

  /** Whether no relation of this name can exist. */
  lacksTable(schema: string, name: string): boolean {
    const home = this.schemas.get(schema);
    if (!home) return this.schemas.wasRemoved(schema) || (this.isSnapshot && this.unseenTables.isUnused);
    if (home.tables.get(name)) return false;
    return home.tables.wasRemoved(name) || ((home.complete || this.isSnapshot) && !this.mayHaveUnseenTable(name));
  }

  /** Whether text that is not followed may have made a relation of this name. */
  mayHaveUnseenTable(name: string): boolean {
    return this.unseenTables.values().some(({ of }) => mayPass(of, { name }));
  }

  noteHidden(object: object, aspect: Aspect, cause: Unfollowed): void {
    this.journal.put(this.hidden, object, { ...this.hidden.get(object), [aspect]: cause });
  }

  lacksPublication(name: string): boolean {
    if (this.publications.get(name)) return false;
    return this.publications.wasRemoved(name) || (this.isSnapshot && !this.unfollowed);
  }

  record(event: CatalogEvent): void {
    this.journal.push(this.events, event);
  }
}

export function findColumn(table: Table, name: string): Column | undefined {
  return table.columns.find((column) => column.name === name);
}

/** A table's name for messages: quoted where SQL needs it, and without `public.`. */
export function displayName(table: Table): string {
  return table.schema.name === 'public' ? quoteName(table.name) : sqlName(table);
}

/** A table's name for generated SQL, which cannot count on a search path. */
export function sqlName(table: Table): string {
  return quoteQualified(table.schema.name, table.name);
}

export function columnList(columns: readonly Column[]): string {
  return columns.map((column) => quoteName(column.name)).join(', ');
}

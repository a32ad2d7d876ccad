import type { Span } from '../../base/source';
import type { Name, QualifiedName } from '../../sql/command';
import type { Catalog } from '../model/catalog';
import { type Journal, Registry } from '../model/journal';
import { mayPass, type NamedObject } from '../model/name-test';
import type { ReplayNote } from '../model/notes';
import type { CatalogObject, Execution, Index, Reference, Schema, Site, Table } from '../model/objects';
import { addTable } from '../model/tables';
import type { Effect } from '../model/unfollowed';
import type { ReplaySession } from './session';

export const TEMPORARY_SCHEMA = 'pg_temp';

/** What a replay collects beside the catalogs. */
export interface Log {
  readonly notes: ReplayNote[];
  readonly references: Reference[];
  readonly executions: Execution[];
  /** Copies in a table that a sibling script defines. */
  importSiblingTable(name: QualifiedName, scope: Scope): Table | undefined;
}

/** What one execution of a statement sees: a catalog, through its session's search path. */
export class Scope {
  readonly journal: Journal;

  constructor(
    readonly catalog: Catalog,
    readonly session: ReplaySession,
    readonly execution: Execution,
    readonly log: Log,
    /** A guard may skip the statement, or a handler may swallow its error, so it proves nothing about what exists. */
    readonly isConditional = false,
  ) {
    this.journal = catalog.journal;
  }

  site(span: Span): Site {
    return { span, execution: this.execution };
  }

  refer(name: Name, target: CatalogObject): void {
    this.log.references.push({ name, execution: this.execution, ...target });
  }

  /**
   * Whether what a site made must still be there, with no text since that may have removed it. With both a table and
   * a stream, that is the table's entry in the publication.
   */
  stillHolds(site: Site | undefined, { table, stream }: { table?: Table; stream?: NamedObject }): boolean {
    const { unfollowedRemoval, unfollowedTexts } = this.catalog;
    if (!site || (unfollowedRemoval && unfollowedRemoval.execution.order >= site.execution.order)) return false;
    const frees = ({ aspect, of }: Effect): boolean =>
      aspect === 'freed-tables'
        ? table !== undefined && mayPass(of, table)
        : aspect === (table ? 'freed-members' : 'freed-streams') && stream !== undefined && mayPass(of, stream);
    for (let at = unfollowedTexts.length - 1, text; (text = unfollowedTexts[at]); at--) {
      if (text.site.execution.order < site.execution.order) break;
      if (text.effects.some(frees)) return false;
    }
    return true;
  }

  /** Notes that the statement uses an object: one that it cannot do without exists, and one that it just assumed may not. */
  relyOn(object: object, isAssumed: boolean, span: Span): void {
    const { doubted } = this.catalog;
    if (!this.isConditional) this.journal.forget(doubted, object);
    else if (isAssumed) this.journal.put(doubted, object, this.site(span));
  }

  /** Whether the running file made the table, so that nothing outside the files can have touched it yet. */
  hasJustCreated({ created }: Table): boolean {
    if (created?.execution.outermost.span.file !== this.execution.outermost.span.file) return false;
    const { command } = created.execution.statement;
    const isNew = command.kind === 'create-table' && !command.ifNotExists && command.listsAllColumns;
    return isNew && (this.catalog.unfollowedTexts.at(-1)?.site.execution.order ?? 0) < created.execution.order;
  }

  /** The schema of this name, which is taken to exist. */
  schema(name: string): Schema {
    let schema = this.catalog.schemas.get(name);
    if (!schema) {
      schema = { name, complete: false, tables: new Registry(), indexes: new Registry(), types: new Registry() };
      this.journal.put(this.catalog.schemas, name, schema);
    }
    return schema;
  }

  /** The schema in which an object of this name would be created. */
  homeOf({ schema }: { schema: string | undefined }): Schema {
    const { schemas } = this.catalog;
    return this.schema(schema ?? this.session.searchPath.find((name) => !schemas.wasRemoved(name)) ?? 'public');
  }

  /** The first thing that a lookup gives along the search path. */
  find<Found>(
    { schema, name }: Pick<QualifiedName, 'schema' | 'name'>,
    within: (schema: Schema) => Registry<string, Found>,
  ): Found | undefined {
    if (schema !== undefined) return this.#findIn(schema, name, within);
    const path = this.session.lookupPath;
    let found = this.#findIn(TEMPORARY_SCHEMA, name, within);
    for (let at = 0, next; found === undefined && (next = path[at]) !== undefined; at++)
      found = this.#findIn(next, name, within);
    return found;
  }

  #findIn<Found>(schema: string, name: string, within: (schema: Schema) => Registry<string, Found>): Found | undefined {
    const home = this.catalog.schemas.get(schema);
    return home && within(home).get(name);
  }

  findTable(name: QualifiedName): Table | undefined {
    const table = this.find(name, (schema) => schema.tables);
    if (table) this.refer(name, { kind: 'table', object: table });
    return table;
  }

  findIndex(name: QualifiedName): Index | undefined {
    const index = this.find(name, (schema) => schema.indexes);
    if (index) this.refer(name, { kind: 'index', object: index });
    return index;
  }

  /** The table, which is taken to have been made elsewhere if the files do not show it. Undefined if it cannot exist. */
  useTable(name: QualifiedName): Table | undefined {
    const found = this.findTable(name);
    if (found || this.#lacksTable(name)) return found;
    const table =
      this.log.importSiblingTable(name, this) ?? addTable(this.journal, { name: name.name, schema: this.homeOf(name) });
    this.refer(name, { kind: 'table', object: table });
    return table;
  }

  #lacksTable({ schema, name }: QualifiedName): boolean {
    const path = schema === undefined ? this.session.searchPath : [schema];
    const { catalog } = this;
    const wasRemoved = path.some((candidate) => catalog.schemas.get(candidate)?.tables.wasRemoved(name));
    return wasRemoved || (path.length > 0 && path.every((candidate) => catalog.lacksTable(candidate, name)));
  }
}

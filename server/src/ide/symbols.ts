import { encloses, textOf } from '../base/source';
import { type Catalog, displayName } from '../catalog/model/catalog';
import type { Site } from '../catalog/model/objects';
import { effectiveIdentity } from '../catalog/model/write-check';
import { quoteName, quoteQualified } from '../postgres/quote';
import type { Review } from '../review/workspace';
import type { Command, Name, QualifiedName, Statement } from '../sql/command';
import { statementsBothWays, stepsIn } from './cursor';
import type { NamedObjectKind, SqlSymbol } from './results';

const MAX_WORKSPACE_SYMBOLS = 500;

/** The statements of a file that create or change a table, an index, a publication or a subscription. */
export function documentSymbols(review: Review, path: string): SqlSymbol[] {
  const script = review.scriptOf(path);
  if (!script || review.configOf(path)) return [];
  const inBlocks = stepsIn(review.topologiesOf(path)[0], script.file);
  const statements = new Set([...statementsBothWays(script), ...inBlocks.map(({ statement }) => statement)]);
  return [...statements].sort((a, b) => a.span.start - b.span.start).flatMap((statement) => symbolOf(statement) ?? []);
}

function symbolOf({ command, span }: Statement): SqlSymbol | undefined {
  const found = outlineOf(command);
  if (!found) return undefined;
  const children = found.children.filter((child) => encloses(span, child.span));
  // A name that EXECUTE fills in may be written far from its statement.
  return { ...found, span, nameSpan: encloses(span, found.nameSpan) ? found.nameSpan : span, children };
}

function outlineOf(command: Command): SqlSymbol | undefined {
  switch (command.kind) {
    case 'create-table': {
      if (command.relationKind !== 'table') return undefined;
      const columns = command.elements.flatMap((element) =>
        element.kind === 'column' ? symbol('column', element, element.type ? textOf(element.type.span) : '') : [],
      );
      return symbol('table', command.table, 'create table', columns);
    }
    case 'create-index':
      return command.name && symbol('index', command.name, `index on ${spelled(command.table)}`);
    case 'alter-table': {
      const isIdentity = command.actions.some(({ kind }) => kind === 'replica-identity');
      return symbol('table', command.table, isIdentity ? 'replica identity' : 'alter table');
    }
    case 'publication': {
      const tables = command.items.flatMap((item) => (item.kind === 'table' ? symbol('table', item.table, '') : []));
      return symbol('publication', command.publication, `${verbOf(command)} publication`, tables);
    }
    case 'subscription': {
      const publications = command.publications.map((name) => symbol('publication', name, ''));
      return symbol('subscription', command.subscription, `${verbOf(command)} subscription`, publications);
    }
    default:
      return undefined;
  }
}

function verbOf({ verb }: { verb: string }): string {
  return verb === 'create' ? verb : 'alter';
}

function spelled(name: Name | QualifiedName): string {
  return quoteQualified('schema' in name ? name.schema : undefined, name.name);
}

function symbol(kind: NamedObjectKind, name: Name, detail: string, children: SqlSymbol[] = []): SqlSymbol {
  return { name: spelled(name), kind, detail, span: name.span, nameSpan: name.span, children };
}

/** What exists after all migrations, under its last name. A name fits if it has the query's letters in order. */
export function workspaceSymbols(review: Review, query: string): SqlSymbol[] {
  const letters = query.toLowerCase().replace(/\s/g, '');
  const fitting = review.topologies.flatMap(({ catalogs }) =>
    catalogs.flatMap((catalog) => symbolsIn(catalog, letters)),
  );
  // Scripts in one folder share tables.
  const distinct = new Map(fitting.map((each) => [`${each.name} ${each.span.start} ${each.span.file.path}`, each]));
  const rank = ({ name }: SqlSymbol): number =>
    name.toLowerCase().includes(letters) ? name.length : Number.MAX_SAFE_INTEGER;
  return [...distinct.values()].sort((a, b) => rank(a) - rank(b)).slice(0, MAX_WORKSPACE_SYMBOLS);
}

/** A long history has hundreds of thousands of columns, so a symbol is built only once its name fits. */
function symbolsIn(catalog: Catalog, letters: string): SqlSymbol[] {
  const { node, publications, subscriptions } = catalog;
  const symbols: SqlSymbol[] = [];
  const offer = (site: Site | undefined, kind: NamedObjectKind, name: string, detail: string): void => {
    if (!site || !hasInOrder(name.toLowerCase(), letters)) return;
    symbols.push({ name, kind, detail, span: site.span, nameSpan: site.span, children: [] });
  };
  for (const { name, created } of publications.values()) offer(created, 'publication', quoteName(name), node);
  for (const { name, created } of subscriptions.values()) offer(created, 'subscription', quoteName(name), node);
  for (const table of catalog.tables().filter(({ kind }) => kind === 'table')) {
    const name = displayName(table);
    const within = `${name} on ${node}`;
    offer(table.created, 'table', name, node);
    const identity = table.identity.form === 'index' ? effectiveIdentity(table) : undefined;
    if (identity?.kind === 'key') offer(identity.index.created, 'index', quoteName(identity.index.name), within);
    if (letters === '') continue;
    for (const column of table.columns) offer(column.created, 'column', quoteName(column.name), within);
  }
  return symbols;
}

function hasInOrder(text: string, letters: string): boolean {
  let at = 0;
  for (const letter of letters) {
    at = text.indexOf(letter, at) + 1;
    if (at === 0) return false;
  }
  return true;
}

import { type Span, touches } from '../base/source';
import { type Catalog, findColumn } from '../catalog/model/catalog';
import type { CatalogObject, Publication, Reference, Site, Table } from '../catalog/model/objects';
import type { Topology } from '../replication/topology';
import { topologiesAround } from '../review/sibling-topologies';
import { isName, isSymbol, isWord } from '../sql/lexer';
import { type Cursor, spanOf, tokenIndexAt } from './cursor';
import { type Expectation, expectationAfter, type WrittenName } from './syntax';

/** An object, and the name by which the text means it. */
export type Mention = CatalogObject & { readonly span: Span; readonly node: string };

/** Every name in a migration's statement that ran. Use through `topology.derive`. */
export function mentions(topology: Topology): Mention[] {
  const { deployment } = topology;
  return toMentions(
    deployment.references.filter(({ execution }) => !deployment.senderOf(execution)),
    topology,
  );
}

function toMentions(references: readonly Reference[], topology: Topology): Mention[] {
  return references.flatMap((reference) => [
    { ...reference, span: reference.name.span, node: reference.execution.node },
    ...publicationsNamedBy(reference, topology),
  ]);
}

/** An editor asks about one file after every keystroke, and a plain scan costs less than an index of all. */
function referencesIn({ topology, file }: Cursor): Reference[] {
  return topology?.deployment.references.filter(({ name }) => name.span.file === file) ?? [];
}

/** A subscription names publications of another node, which the replay does not look at. */
function publicationsNamedBy({ object, execution }: Reference, topology: Topology): Mention[] {
  const { command } = execution.statement;
  if (command.kind !== 'subscription') return [];
  const publisher = topology.links.find(({ subscription }) => subscription === object)?.publisher;
  return command.publications.flatMap(({ name, span }) => {
    const found = findPublication(name, publisher ? [publisher] : topology.catalogs);
    return found ? { kind: 'publication' as const, object: found.publication, node: found.catalog.node, span } : [];
  });
}

/** What the name at the cursor meant when it ran. In a statement that did not run, what it means in the end. */
export function mentionAt(cursor: Cursor): Mention | undefined {
  const { topology, offset } = cursor;
  const ran = topology ? toMentions(referencesIn(cursor), topology).filter(({ span }) => touches(span, offset)) : [];
  const [narrowest] = ran.sort((a, b) => a.span.end - a.span.start - (b.span.end - b.span.start));
  return narrowest ?? guessMention(cursor);
}

function guessMention(cursor: Cursor): Mention | undefined {
  const { tokens, catalog } = cursor;
  let at = tokenIndexAt(cursor);
  if (isSymbol(tokens[at + 1], '.')) at += 2;
  const token = tokens[at];
  if (!catalog || !token || !isName(token) || cursor.comment) return undefined;
  const expected = expectationAfter(tokens.slice(0, at));
  const found = namedByKeyword(cursor, at) ?? (expected && resolve(token.value, expected, cursor, catalog));
  const first = isSymbol(tokens[at - 1], '.') ? tokens[at - 2] : token;
  return found && { node: catalog.node, ...found, span: spanOf(cursor, first ?? token, token) };
}

/** The replay notes no name in a foreign key or a query, so those are known by the keyword before them. */
function namedByKeyword(cursor: Cursor, at: number): CatalogObject | undefined {
  const { tokens } = cursor;
  const table = tableAfter(cursor, at, ['references', 'into', 'update', 'truncate', 'from', 'join']);
  if (table) return { kind: 'table', object: table };
  const opening = tokens.findLastIndex((token, index) => index < at && !isName(token) && !isSymbol(token, ','));
  const owner = isSymbol(tokens[opening], '(') ? tableAfter(cursor, opening - 1, ['references', 'into']) : undefined;
  const column = owner && findColumn(owner, tokens[at]?.value ?? '');
  return column && { kind: 'column', object: column, table: owner };
}

/** The table whose name ends at the token `at`, if one of the keywords stands before that name. */
function tableAfter(cursor: Cursor, at: number, keywords: readonly string[]): Table | undefined {
  const { tokens } = cursor;
  const [name, isQualified] = [tokens[at], isSymbol(tokens[at - 1], '.')];
  if (!name || !isName(name) || !isWord(tokens[at - (isQualified ? 3 : 1)], ...keywords)) return undefined;
  return findTable({ schema: isQualified ? tokens[at - 2]?.value : undefined, name: name.value }, cursor);
}

function resolve(
  name: string,
  { place, shape }: Expectation,
  cursor: Cursor,
  catalog: Catalog,
): (CatalogObject & { node?: string }) | undefined {
  const table = 'table' in place ? findTable(place.table, cursor) : undefined;
  switch (place.kind) {
    case 'table': {
      const object = findTable({ schema: place.schema, name }, cursor);
      return object && { kind: 'table', object };
    }
    case 'filter':
    case 'column-list': {
      const object = table && findColumn(table, name);
      return object && { kind: 'column', object, table };
    }
    case 'identity-index': {
      const object = table?.indexes.find((index) => index.name === name);
      return object && { kind: 'index', object };
    }
    case 'publication': {
      const found = findPublication(name, place.of === 'node' ? [catalog] : likelyPublishers(cursor));
      return found && { kind: 'publication', object: found.publication, node: found.catalog.node };
    }
    case 'subscription': {
      const object = catalog.subscriptions.get(name);
      return object && { kind: 'subscription', object };
    }
    default: {
      const object = /^alter table(?: if exists)?(?: only)?$/.test(shape)
        ? findTable({ schema: undefined, name }, cursor)
        : undefined;
      return object && { kind: 'table', object };
    }
  }
}

/** The other nodes first: a subscription seldom reads its own. */
export function likelyPublishers({ topology, catalog }: Cursor): Catalog[] {
  return (topology?.catalogs ?? []).toSorted((a, b) => Number(a === catalog) - Number(b === catalog));
}

function findPublication(
  name: string,
  catalogs: readonly Catalog[],
): { publication: Publication; catalog: Catalog } | undefined {
  return catalogs.flatMap((catalog) => {
    const publication = catalog.publications.get(name);
    return publication ? { publication, catalog } : [];
  })[0];
}

/** The catalogs whose tables a statement at the cursor may use: its own, and then those of the scripts beside it. */
export function catalogsInReach({ review, file, catalog }: Cursor): Catalog[] {
  return topologiesAround(review, file.path).flatMap(
    ({ deployment }) => deployment.catalogs.get(catalog?.node ?? '') ?? [],
  );
}

/** An unqualified name is looked for in `public`, then wherever else a search path may lead. */
export function findTable({ schema, name }: WrittenName, cursor: Cursor): Table | undefined {
  const namesakes = catalogsInReach(cursor).flatMap(({ schemas }) =>
    schemas.values().flatMap(({ tables }) => tables.get(name) ?? []),
  );
  const found = namesakes.find((table) => table.schema.name === (schema ?? 'public'));
  return schema === undefined ? (found ?? namesakes[0]) : found;
}

/** The table that a clause at the cursor is about: as the statement meant it, even if it was renamed since. */
export function tableAt(cursor: Cursor, written: WrittenName): Table | undefined {
  const { tokens, offset } = cursor;
  const start = tokens[0]?.start ?? offset;
  const ran = referencesIn(cursor).findLast(
    ({ kind, name }) =>
      kind === 'table' && name.name === written.name && start <= name.span.start && name.span.start <= offset,
  );
  return ran?.kind === 'table' ? ran.object : findTable(written, cursor);
}

export function creationOf(target: CatalogObject): Site | undefined {
  return target.kind === 'index' && target.object.isOpaque ? undefined : target.object.created;
}

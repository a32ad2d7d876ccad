import { type Catalog, findColumn } from '../catalog/catalog';
import type { CatalogObject, Publication, Reference, Site, Table } from '../catalog/model';
import { groupBy } from '../replication/published';
import type { Topology } from '../replication/topology';
import { isName, isSymbol } from '../sql/lexer';
import { type SourceFile, type Span, touches } from '../sql/source';
import { type Cursor, spanOf, tokenIndexAt } from './cursor';
import { expectationAfter, type Expectation, type WrittenName } from './syntax';

/** An object, and the name by which the text means it. */
export type Mention = CatalogObject & { readonly span: Span; readonly node: string };

/** Every name in a statement that ran. Use through `topology.derive`. */
export function mentions(topology: Topology): Mention[] {
  const own = topology.deployment.references.map(toMention);
  // A subscription names publications of another node, which the replay does not look at.
  const publishers = new Map(topology.links.map(({ subscription, publisher }) => [subscription.name, publisher]));
  const remote = topology.deployment.steps.flatMap(({ statement: { command } }) => {
    if (command.kind !== 'subscription') return [];
    const link = topology.derive(linksByClause).get(command.publications[0]?.span);
    const publisher = link?.publisher ?? publishers.get(command.subscription.name);
    return command.publications.flatMap(({ name, span }) => {
      const found = findPublication(name, publisher ? [publisher] : topology.catalogs);
      return found ? { kind: 'publication' as const, object: found.publication, node: found.catalog.node, span } : [];
    });
  });
  return [...own, ...remote];
}

function linksByClause({ links }: Topology): Map<Span | undefined, Topology['links'][number]> {
  return new Map(links.flatMap((link) => link.subscription.publications.map(({ site }) => [site.span, link] as const)));
}

function toMention(reference: Reference): Mention {
  return { ...reference, span: reference.name.span, node: reference.step.node };
}

/** Use through `topology.derive`. */
export function mentionsByFile(topology: Topology): Map<SourceFile, Mention[]> {
  return groupBy(topology.derive(mentions), ({ span }) => span.file);
}

/** What the name at the cursor meant when it ran. In a statement that did not run, what it means in the end. */
export function mentionAt(cursor: Cursor): Mention | undefined {
  const { topology, file, offset } = cursor;
  const ran =
    topology
      ?.derive(mentionsByFile)
      .get(file)
      ?.filter(({ span }) => touches(span, offset)) ?? [];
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
  const found = expected && resolve(token.value, expected, cursor, catalog);
  const first = isSymbol(tokens[at - 1], '.') ? tokens[at - 2] : token;
  return found && { node: catalog.node, ...found, span: spanOf(cursor, first ?? token, token) };
}

function resolve(
  name: string,
  { place, shape }: Expectation,
  cursor: Cursor,
  catalog: Catalog,
): (CatalogObject & { node?: string }) | undefined {
  const table = 'table' in place ? findTable(place.table, catalog) : undefined;
  switch (place.kind) {
    case 'table': {
      const object = findTable({ schema: place.schema, name }, catalog);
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
        ? findTable({ schema: undefined, name }, catalog)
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

/** An unqualified name is looked for in `public`, then wherever else a search path may lead. */
export function findTable({ schema, name }: WrittenName, catalog: Catalog | undefined): Table | undefined {
  if (schema !== undefined) return catalog?.table(schema, name);
  return (
    catalog?.table('public', name) ??
    catalog?.schemas
      .values()
      .find(({ tables }) => tables.get(name))
      ?.tables.get(name)
  );
}

/** The table that a clause at the cursor is about: as the statement meant it, even if it was renamed since. */
export function tableAt(cursor: Cursor, written: WrittenName): Table | undefined {
  const { topology, file, tokens, offset } = cursor;
  const start = tokens[0]?.start ?? offset;
  const ran = topology?.deployment.references.findLast(
    ({ kind, name }) =>
      kind === 'table' &&
      name.span.file === file &&
      name.name === written.name &&
      start <= name.span.start &&
      name.span.start <= offset,
  );
  return ran?.kind === 'table' ? ran.object : findTable(written, cursor.catalog);
}

export function creationOf(target: CatalogObject): Site | undefined {
  return target.kind === 'index' && target.object.isOpaque ? undefined : target.object.created;
}

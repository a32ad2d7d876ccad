// The SQL that a connector or an operator sends once the migrations have run.
import { Fragment, type Piece } from '../../base/fragment';
import type { Span } from '../../base/source';
import { ACTIONS } from '../../postgres/options';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import type { Consumer } from '../../project/consumers/config-file';
import type { Connector } from '../../project/consumers/connector';
import { PLATFORM_PUBLICATION } from '../../project/consumers/names';
import type { PublicationResource, SubscriptionResource } from '../../project/consumers/resources';
import type { Statement } from '../../sql/command';
import { HOLE } from '../../sql/placeholders';
import { split, statementsIn } from '../../sql/split';
import { unfollowedStatement } from '../../sql/unfollowed';
import { type Catalog, sqlName } from '../model/catalog';
import { publishedTablesIn } from '../model/membership';
import type { Publication, Table } from '../model/objects';

export interface DeclaredSql {
  readonly statements: readonly Statement[];
  /** Whether the consumer may give its publication tables that the statements do not name. */
  readonly mayAddTables: boolean;
}

const NOTHING: DeclaredSql = { statements: [], mayAddTables: false };

export function declaredSql(consumer: Consumer, catalog: Catalog): DeclaredSql {
  if (consumer.kind === 'publication') return publicationSql(consumer, catalog);
  if (consumer.kind === 'subscription') return subscriptionSql(consumer, catalog);
  const { statements, mayAddTables } = autocreateSql(consumer, catalog);
  return { statements: [...statements, ...autosetSql(consumer, catalog)], mayAddTables };
}

const at = (place: Span, text: string): Piece => ({ text, place, isFilling: true });

function statementOf(first: Piece, ...rest: Piece[]): Statement[] {
  return statementsIn(split(new Fragment([first, ...rest], 'generated')));
}

/** The pieces as a list, each with the comma that follows it. */
function listed(pieces: readonly Piece[]): Piece[] {
  return pieces.map((piece, index) => (index < pieces.length - 1 ? { ...piece, text: `${piece.text}, ` } : piece));
}

function inParentheses(word: string, options: readonly Piece[]): Piece[] {
  const [first, last] = [options[0], options.at(-1)];
  return first && last ? [at(first.place, ` ${word} (`), ...listed(options), at(last.place, ')')] : [];
}

/** The tables that Debezium finds in a database. */
export function connectorCandidates(catalog: Catalog): Table[] {
  return catalog
    .tables()
    .filter((table) => table.kind === 'table' && table.persistence !== 'temporary' && !catalog.doubted.get(table));
}

function autocreateSql(connector: Connector, catalog: Catalog): DeclaredSql {
  const { writtenPublication: name, mode, settings } = connector;
  if (!name || mode === 'disabled') return NOTHING;
  const existing = catalog.publications.get(name);
  if (mode === undefined) return { statements: [], mayAddTables: true };
  const mayExist =
    !catalog.lacksPublication(name) && (catalog.unfollowed !== undefined || name === PLATFORM_PUBLICATION);
  const modePlace = settings.placeOf(
    settings.get('publication.autocreate.mode') ? 'publication.autocreate.mode' : 'plugin.name',
  );
  const namePlace = settings.get('publication.name') ? settings.placeOf('publication.name') : modePlace;
  const create = (...members: Piece[]): Statement[] =>
    statementOf(
      at(namePlace, `CREATE PUBLICATION ${name}`),
      ...members,
      ...inParentheses('WITH', optionsOf(connector)),
    );
  if (mode !== 'filtered') {
    if (existing || mayExist) return NOTHING;
    return {
      statements: mode === 'no_tables' ? create() : create(at(modePlace, ' FOR ALL TABLES')),
      mayAddTables: false,
    };
  }

  const candidates = connectorCandidates(catalog);
  const captured = candidates.filter(({ schema, name: table }) => connector.captures(schema.name, table));
  const mayAddTables = candidates.some(
    ({ schema, name: table }) => connector.captures(schema.name, table) === undefined,
  );
  // Debezium gives up on a publication FOR ALL TABLES whatever its lists say.
  const tables = existing?.allTables && captured.length === 0 ? candidates.slice(0, 1) : captured;
  const members = listed(tables.map((table) => at(entryOf(connector, table) ?? modePlace, sqlName(table))));
  if (!existing && !mayExist) {
    const statements =
      members.length > 0 ? create(at(modePlace, ' FOR TABLE '), ...members) : mayAddTables ? create() : [];
    return { statements, mayAddTables };
  }
  const staysAsItIs =
    members.length === 0 || (!existing?.allTables && (mayAddTables || sendsJust(existing, captured, catalog)));
  const alter = [at(modePlace, `ALTER PUBLICATION ${name} SET TABLE `), ...members] as const;
  return { statements: staysAsItIs ? [] : statementOf(...alter), mayAddTables };
}

function sendsJust(publication: Publication | undefined, tables: readonly Table[], catalog: Catalog): boolean {
  const sent = new Set(publication && publishedTablesIn(publication, catalog).map(({ sentAs }) => sentAs));
  return sent.size === tables.length && tables.every((table) => sent.has(table));
}

/** The entry of the connector's lists that brings a table in. */
export function entryOf(connector: Connector, { schema, name }: Table): Span | undefined {
  const patterns = [...(connector.list('table', 'include')?.patterns ?? []), ...connector.signalTables];
  const ofSchema = connector.list('schema', 'include')?.patterns;
  return (
    patterns.find((pattern) => pattern.matches(`${schema.name}.${name}`)) ??
    ofSchema?.find((pattern) => pattern.matches(schema.name))
  )?.span;
}

function optionsOf(connector: Connector): Piece[] {
  const { settings } = connector;
  const viaRoot = connector.word('publish.via.partition.root', 'false');
  const kept = ACTIONS.filter((action) => !connector.skips(action));
  const publish = connector.skips('update') === undefined ? HOLE : kept.join(', ');
  const narrows = publish === HOLE || (settings.get('skipped.operations') && kept.length % ACTIONS.length > 0);
  const root = `publish_via_partition_root = ${viaRoot ?? quoteLiteral(HOLE)}`;
  return [
    ...(viaRoot === 'true' || viaRoot === undefined ? [at(settings.placeOf('publish.via.partition.root'), root)] : []),
    ...(narrows ? [at(settings.placeOf('skipped.operations'), `publish = ${quoteLiteral(publish)}`)] : []),
  ];
}

function autosetSql(connector: Connector, catalog: Catalog): Statement[] {
  const identities = connector.autosetIdentities;
  if (identities?.length === 0 || connector.streams === false) return [];
  const unknown: Table[] = [];
  const statements = connectorCandidates(catalog).flatMap((table) => {
    const name = `${table.schema.name}.${table.name}`;
    const isCaptured = connector.captures(table.schema.name, table.name);
    const chosen = identities?.find(({ pattern }) => pattern.matches(name) !== false);
    // The name is sent unquoted, and Debezium only logs the error that one in mixed case gets.
    if (isCaptured === false || (identities && !chosen) || /[^a-z\d_$.]/.test(name)) return [];
    if (isCaptured && chosen?.pattern.matches(name))
      return statementOf(at(chosen.pattern.span, `ALTER TABLE ${name} REPLICA IDENTITY ${chosen.identity}`));
    unknown.push(table);
    return [];
  });
  if (unknown.length === 0) return statements;
  const gap = {
    what: 'Replint cannot tell which replica identities this connector sets',
    remedy: 'Write out its table lists and replica.identity.autoset.values, or set the identities in a migration.',
    tables: unknown.map(({ schema, name }) => ({ schema: schema.name, name })),
  };
  return [...statements, unfollowedStatement(connector.settings.placeOf('replica.identity.autoset.values'), gap)];
}

function publicationSql(resource: PublicationResource, catalog: Catalog): DeclaredSql {
  const { name, settings, span } = resource;
  if (!name) return NOTHING;
  const objects = resource.itemsOf('spec.target.objects').map((path) => objectSql(resource, path));
  const known = objects.filter((object) => object !== undefined);
  const allTables = settings.value('spec.target.allTables', 'false');
  const mayAddTables = known.length < objects.length || settings.isOpen || (allTables !== 'true' && known.length === 0);
  // 14 does not take the word TABLE twice.
  const members = listed(
    known.map(({ word, piece }, index) =>
      word === 'TABLE' && known[index - 1]?.word === word ? piece : { ...piece, text: `${word} ${piece.text}` },
    ),
  );
  const parameters = parametersOf(resource);
  if (!catalog.publications.get(name)) {
    const target = allTables === 'true' ? [at(settings.placeOf('spec.target.allTables'), 'ALL TABLES')] : members;
    const create = at(span, `CREATE PUBLICATION ${quoteName(name)}${target.length > 0 ? ' FOR ' : ''}`);
    return { statements: statementOf(create, ...target, ...inParentheses('WITH', parameters)), mayAddTables };
  }
  const alter = `ALTER PUBLICATION ${quoteName(name)}`;
  const statements = [
    ...(members.length > 0 && !mayAddTables ? statementOf(at(span, `${alter} SET `), ...members) : []),
    ...(parameters.length > 0 ? statementOf(at(span, alter), ...inParentheses('SET', parameters)) : []),
  ];
  return { statements, mayAddTables };
}

/** Undefined where a part of it is unknown. */
function objectSql(resource: PublicationResource, path: string): { word: string; piece: Piece } | undefined {
  const { settings } = resource;
  const ofSchema = settings.value(`${path}.tablesInSchema`);
  if (ofSchema)
    return { word: 'TABLES IN SCHEMA', piece: at(settings.placeOf(`${path}.tablesInSchema`), quoteName(ofSchema)) };
  const valueOf = (key: string): string | undefined => settings.get(key)?.value ?? (settings.get(key) ? undefined : '');
  const [schema, name, only] = ['schema', 'name', 'only'].map((key) => valueOf(`${path}.table.${key}`));
  const columns = resource.itemsOf(`${path}.table.columns`).map(valueOf);
  if (schema === undefined || !name || only === undefined || columns.includes(undefined)) return undefined;
  const text = [
    only === 'true' ? 'ONLY ' : '',
    schema && `${quoteName(schema)}.`,
    quoteName(name),
    columns.length > 0 ? ` (${columns.map((column = '') => quoteName(column)).join(', ')})` : '',
  ];
  return { word: 'TABLE', piece: at(settings.placeOf(`${path}.table.name`), text.join('')) };
}

function parametersOf({ settings }: PublicationResource | SubscriptionResource): Piece[] {
  const prefix = 'spec.parameters.';
  if (settings.get('spec.parameters')?.contents?.text || settings.isOpen) {
    const unknown = settings.value('kind') === 'Publication' ? 'publish' : 'connect';
    return [at(settings.placeOf('spec.parameters'), `${unknown} = ${quoteLiteral(HOLE)}`)];
  }
  return [...settings.entries]
    .filter(([key]) => key.startsWith(prefix))
    .map(([key, { value = HOLE, key: place, span }]) =>
      at(
        { ...place, end: Math.max(place.end, span.end) },
        `${quoteName(key.slice(prefix.length))} = ${quoteLiteral(value)}`,
      ),
    );
}

function subscriptionSql(resource: SubscriptionResource, catalog: Catalog): DeclaredSql {
  const { name, publication, settings, span } = resource;
  if (!name || !publication || catalog.subscriptions.get(name)) return NOTHING;
  const connection = Object.entries({
    host: resource.host,
    port: resource.port,
    dbname: resource.database,
    user: resource.user,
  })
    .flatMap(([key, value]) => (value && /^[\w.,-]+$/.test(value) ? `${key}=${value}` : []))
    .join(' ');
  const statements = statementOf(
    at(span, `CREATE SUBSCRIPTION ${quoteName(name)}`),
    at(settings.placeOf('spec.externalClusterName'), ` CONNECTION ${quoteLiteral(connection)}`),
    at(settings.placeOf('spec.publicationName'), ` PUBLICATION ${quoteName(publication)}`),
    ...inParentheses('WITH', parametersOf(resource)),
  );
  return { statements, mayAddTables: false };
}

import { Fragment } from '../base/fragment';
import { SourceFile } from '../base/source';
import type { Catalog } from '../catalog/model/catalog';
import { leavesOf } from '../catalog/model/membership';
import type { Column, Site, StoredRoutine, Table, Trigger } from '../catalog/model/objects';
import { builtinFunctions, isBuiltinType } from '../postgres/builtins';
import { quoteName } from '../postgres/quote';
import { type Expr, nodesOf } from '../sql/expression';
import { type BodyName, namesInBody } from '../sql/read/body-names';
import { hasPlaceholder } from '../sql/templates';
import { type Receiver, sentTest, subscribedReceivers } from './receivers';
import type { Link, Topology } from './topology';

/** Something on a subscriber that makes its workers run a routine. */
export interface ApplyCall {
  readonly catalog: Catalog;
  readonly link: Link;
  readonly table: Table;
  readonly routine: StoredRoutine;
  /** A phrase, such as `trigger note`. */
  readonly caller: string;
  readonly site: Site | undefined;
  /** Names that the caller supplies, as a trigger does its transition tables. */
  readonly supplies?: (name: string) => boolean;
}

/** A name that cannot be found when a worker runs a routine. */
export interface FailedLookup {
  readonly call: ApplyCall;
  /** The routine that holds the name: the called one, or one that it calls. */
  readonly routine: StoredRoutine;
  readonly name: BodyName;
  /** The schemas that the routine needs on its path, for itself and for those that it calls. */
  readonly schemas: readonly string[];
}

/** At most one for each routine. */
export function failedLookups(topology: Topology): FailedLookup[] {
  const failed = new Map<StoredRoutine, FailedLookup>();
  const judged = new Set<StoredRoutine>();
  for (const call of callsOnApply(topology)) {
    if (judged.has(call.routine)) continue;
    judged.add(call.routine);
    for (const lookup of lookupsFrom(call, call.routine, [], new Set()))
      if (!failed.has(lookup.routine)) failed.set(lookup.routine, lookup);
  }
  return [...failed.values()];
}

function* callsOnApply(topology: Topology): Iterable<ApplyCall> {
  for (const receiver of topology.derive(subscribedReceivers)) {
    const { link, subscriber: catalog, target, sources } = receiver;
    if (!link || catalog.routines.isUnused) continue;
    const isSent = (event: Trigger['events'][number]): boolean =>
      event === 'insert' || sources.some(({ publication }) => publication.publish.value.has(event));
    for (const table of new Set([target, ...leavesOf(target)])) {
      yield* triggerCalls({ catalog, link, table }, isSent);
      for (const [caller, expr, site] of expressionsOf(table, receiver))
        for (const routine of routinesIn(expr, catalog)) yield { catalog, link, table, routine, caller, site };
      yield* domainCalls({ catalog, link, table });
    }
  }
  // Nothing says which tables such a subscription fills, but a trigger is enabled in this way only for one of them.
  for (const link of topology.links.filter(({ publisher, home }) => !publisher && !home.isSnapshot))
    for (const table of link.home.tables()) yield* triggerCalls({ catalog: link.home, link, table }, () => true);
}

function* triggerCalls(
  place: Pick<ApplyCall, 'catalog' | 'link' | 'table'>,
  isSent: (event: Trigger['events'][number]) => boolean,
): Iterable<ApplyCall> {
  for (const { name, routine, firing, events, isRowLevel, switched, created } of place.table.triggers) {
    // A statement's triggers fire only for the first copy and for TRUNCATE.
    const fires = events.some((event) => isSent(event) && (isRowLevel || event === 'insert' || event === 'truncate'));
    if (!routine || !fires || (firing !== 'always' && firing !== 'replica')) continue;
    const { text } = created.execution.statement;
    const tables = [...text.matchAll(/\b(?:old|new)\s+table\s+(?:as\s+)?"?(\w+)/gi)].map((match) =>
      match[1]?.toLowerCase(),
    );
    const supplies = (each: string): boolean => tables.includes(each.toLowerCase());
    yield { ...place, routine, caller: `trigger ${quoteName(name)}`, site: switched ?? created, supplies };
  }
}

/** A domain's CHECK runs as each value is read. Only those in its CREATE DOMAIN are known. */
function* domainCalls(place: Pick<ApplyCall, 'catalog' | 'link' | 'table'>): Iterable<ApplyCall> {
  for (const { type } of place.table.columns) {
    for (let domain = type?.definition; domain?.form === 'domain'; domain = domain.parts[0]?.definition) {
      const { name, created } = domain;
      const [checks = ''] = /\bcheck\s*\([^]*/i.exec(created.execution.statement.text) ?? [];
      const names = namesInBody(Fragment.ofFile(new SourceFile('domain', checks)));
      for (const routine of calleesIn(names, place.catalog))
        yield { ...place, routine, caller: `domain ${quoteName(name)}`, site: created };
    }
  }
}

/** What a worker evaluates for each row that it writes. */
function expressionsOf(table: Table, receiver: Receiver): [caller: string, expr: Expr, site: Site | undefined][] {
  const isSent = sentTest(receiver);
  const ofColumn = ({ name, generated, defaultValue, changed }: Column): ReturnType<typeof expressionsOf> => {
    if (generated) return [[`generated column ${quoteName(name)}`, generated.expression.expression, changed]];
    return defaultValue && isSent(name) === false ? [[`the default of ${quoteName(name)}`, defaultValue, changed]] : [];
  };
  return [
    ...table.checks.map(({ name, expression, created }): [string, Expr, Site] => [
      `constraint ${quoteName(name)}`,
      expression,
      created,
    ]),
    ...table.indexes.flatMap(({ name, keys, predicate, created }) =>
      [...keys.map((key) => key.expression), predicate].flatMap((stored): [string, Expr, Site][] =>
        stored ? [[`index ${quoteName(name)}`, stored.expression, created]] : [],
      ),
    ),
    ...table.columns.flatMap(ofColumn),
  ];
}

function routinesIn(expr: Expr, catalog: Catalog): StoredRoutine[] {
  return nodesOf(expr).flatMap((node) => (node.kind === 'call' ? (routineNamed(node, catalog) ?? []) : []));
}

/** A built-in function of the same name comes first. */
function routineNamed(
  { schema, name }: Pick<BodyName, 'schema' | 'name'>,
  { routines }: Catalog,
): StoredRoutine | undefined {
  const routine = routines.get(name);
  return (schema === undefined ? builtinFunctions(name).length === 0 : routine?.schema.name === schema)
    ? routine
    : undefined;
}

/** The routine sets a path as it runs, or catches the error. */
const COPES = /\bsearch_path\b|\bwhen\s+(?:others|undefined_\w+)\s+then\b(?![^]*\braise\s*(?:;|exception\b))/i;

function namesIn({ definition: { bindsLate, text, literal } }: StoredRoutine): BodyName[] {
  return bindsLate && !COPES.test(text) ? namesInBody(Fragment.ofLiteral(literal, text)) : [];
}

function lookupsFrom(
  call: ApplyCall,
  routine: StoredRoutine,
  outer: readonly string[],
  seen: Set<StoredRoutine>,
): FailedLookup[] {
  if (seen.has(routine)) return [];
  seen.add(routine);
  const path = (routine.searchPath ?? outer).filter((schema) => !['', 'pg_catalog', 'pg_temp'].includes(schema));
  const names = namesIn(routine).filter(({ name }) => !call.supplies?.(name));
  const name = names.find((each) => {
    const homes = homesOf(each, call.catalog);
    return (
      homes !== undefined && (path.length === 0 || (homes.length > 0 && !homes.some((home) => path.includes(home))))
    );
  });
  if (name && !path.some(hasPlaceholder)) return [{ call, routine, name, schemas: schemasFor(routine, call.catalog) }];
  return calleesIn(names, call.catalog).flatMap((callee) => lookupsFrom(call, callee, path, seen));
}

function calleesIn(names: readonly BodyName[], catalog: Catalog): StoredRoutine[] {
  return names.flatMap((name) => (name.kind === 'routine' ? (routineNamed(name, catalog) ?? []) : []));
}

function schemasFor(routine: StoredRoutine, catalog: Catalog): string[] {
  const reached = new Set([routine]);
  const schemas = new Set(routine.searchPath?.filter((schema) => schema !== '' && schema !== 'pg_temp'));
  for (const each of reached) {
    const names = namesIn(each);
    const own = each.schema.name;
    for (const homes of names.map((name) => homesOf(name, catalog))) {
      const likeliest = homes?.length === 0 ? [own, 'public'] : homes?.includes(own) ? [own] : homes?.slice(0, 1);
      for (const home of likeliest ?? []) schemas.add(home);
    }
    for (const callee of calleesIn(names, catalog)) if (!callee.searchPath) reached.add(callee);
  }
  return [...schemas];
}

const EXTENSION_NAMES: readonly [extension: string, names: RegExp][] = [
  ['uuid-ossp', /^uuid_generate_v\w+$/],
  ['pgcrypto', /^(?:digest|hmac|crypt|gen_salt|gen_random_bytes|pgp_\w+)$/],
  ['hstore', /^(?:hstore|akeys|avals|hstore_to_\w+)$/],
  ['unaccent', /^unaccent$/],
  ['citext', /^citext$/],
  ['postgis', /^(?:st_\w+|geometry|geography)$/],
];

/**
 * The schemas that have an object of this name. They are none where the files do not show it, and undefined where
 * the name needs no search path.
 */
function homesOf(written: BodyName, catalog: Catalog): string[] | undefined {
  const { kind, schema, name } = written;
  if (schema !== undefined || name.startsWith('pg_') || hasPlaceholder(name)) return undefined;
  if (kind === 'type' && isBuiltinType(name)) return undefined;
  const routine = kind === 'routine' ? routineNamed(written, catalog) : undefined;
  if (routine) return [routine.schema.name];
  const homes = catalog.schemas
    .values()
    .filter(({ tables, types }) => (kind !== 'routine' && tables.get(name)) || (kind === 'type' && types.get(name)))
    .map((home) => home.name);
  const isOfExtension = EXTENSION_NAMES.some(
    // An audit pulls only the extensions that tables depend on.
    ([extension, names]) => (catalog.isSnapshot || catalog.extensions.get(extension)) && names.test(name),
  );
  return kind === 'relation' || homes.length > 0 || isOfExtension ? homes : undefined;
}

import type { Span } from '../../base/source';
import type { Gap } from '../../sql/command';
import type { Sketch } from '../../sql/sketch';
import type { Catalog } from '../model/catalog';
import { fingerprintOf, mayPass, onlyNameOf } from '../model/name-test';
import type { Publication, Table } from '../model/objects';
import { familyOf, forgetIndexes, knowsKey, UNKNOWN_IDENTITY } from '../model/tables';
import type { Effect, PublicationAspect, TableAspect, Unfollowed } from '../model/unfollowed';
import { mayHaveLostKey, primaryKeyOf } from '../model/write-check';
import { dropForeignKey } from './foreign-keys';
import { forgetPublication } from './publication';
import { unlist } from './publication-tables';
import type { Scope } from './scope';

/** Records text that cannot be followed, and makes unknown what it may change. */
export function markUnknown(
  scope: Scope,
  { what, remedy }: Pick<Gap, 'what' | 'remedy'>,
  effects: readonly Effect[],
  span: Span = scope.execution.statement.span,
): Unfollowed {
  const cause: Unfollowed = { site: scope.site(span), what, remedy, effects };
  scope.journal.push(scope.catalog.unfollowedTexts, cause);
  for (const effect of effects) if (effect.of !== false) apply(scope, effect, cause);
  return cause;
}

function apply(scope: Scope, effect: Effect, cause: Unfollowed): void {
  const { catalog, journal } = scope;
  const { aspect, of } = effect;
  switch (aspect) {
    case 'more-members':
    case 'members':
    case 'actions':
    case 'root':
    case 'publication':
      for (const publication of publicationsFor(catalog, effect))
        if (hideOfPublication(scope, publication, aspect, effect, cause))
          catalog.noteHidden(publication, aspect, cause);
      return;
    case 'enabled':
      for (const subscription of catalog.subscriptions.values())
        if (mayPass(of, subscription)) journal.set(subscription, 'enabled', undefined);
      return;
    case 'subscription':
    case 'dropped-subscription':
      for (const subscription of catalog.subscriptions.values().filter((each) => mayPass(of, each))) {
        catalog.noteHidden(subscription, aspect, cause);
        if (aspect === 'dropped-subscription') journal.forget(catalog.subscriptions, subscription.name);
        journal.set(subscription, 'enabled', undefined);
        journal.set(subscription, 'slot', undefined);
        journal.set(subscription, 'publicationsKnown', false);
        journal.set(subscription, 'refreshed', cause.site);
      }
      return;
    case 'new-tables':
    case 'new-relations':
      journal.put(catalog.unseenTables, fingerprintOf(of), { of, site: cause.site });
      journal.forgetRemovals(catalog.schemas, (name) => mayPass(of, { schema: { name } }));
      for (const schema of catalog.schemas.values())
        journal.forgetRemovals(schema.tables, (name) => mayPass(of, { name, schema }));
      return;
    case 'new-streams':
      journal.set(catalog, 'unfollowed', cause.site);
      journal.forgetRemovals(catalog.publications, (name) => mayPass(of, { name }));
      journal.forgetRemovals(catalog.subscriptions, (name) => mayPass(of, { name }));
      return;
    // These are looked up in `unfollowedTexts` when they matter.
    case 'freed-tables':
    case 'freed-members':
    case 'freed-streams':
    case 'later-tables':
    case 'guarded-identity':
      return;
    default:
      for (const table of tablesFor(catalog, effect)) {
        if (!hide(scope, table, aspect, cause) || aspect === 'identity') continue;
        for (const heir of familyOf(table, false).slice(1)) hide(scope, heir, aspect, cause);
      }
  }
}

/**
 * The objects that statements have used since this same effect last ran, or undefined if it has not run yet. Only those
 * can have become known again, so a history with such text in every file is still replayed in linear time.
 */
function usedSince(catalog: Catalog, { aspect, of, tables }: Effect): (Table | Publication)[] | undefined {
  const key = aspect + fingerprintOf(of, tables);
  const last = catalog.sweeps.get(key);
  catalog.journal.put(catalog.sweeps, key, catalog.used.length);
  return last === undefined ? undefined : [...new Set(catalog.used.slice(last))];
}

function tablesFor(catalog: Catalog, effect: Effect): Table[] {
  const name = onlyNameOf(effect.of);
  const candidates =
    name === undefined
      ? (usedSince(catalog, effect)?.filter((object) => 'columns' in object) ?? catalog.tables())
      : catalog.schemas.values().flatMap(({ tables }) => tables.get(name) ?? []);
  return candidates.filter((table) => !table.isDropped && mayPass(effect.of, table));
}

function publicationsFor(catalog: Catalog, effect: Effect): Publication[] {
  const candidates = usedSince(catalog, effect)?.filter((object) => 'publish' in object);
  return (candidates ?? catalog.publications.values()).filter((each) => !each.isDropped && mayPass(effect.of, each));
}

/** Says whether anything of the table was known that now is not. */
export function hide(scope: Scope, table: Table, aspect: TableAspect, cause: Unfollowed): boolean {
  const { journal } = scope;
  const { mark } = journal;
  if (aspect === 'identity') journal.set(table, 'identity', UNKNOWN_IDENTITY);
  if (aspect === 'key' || (aspect === 'lost-key' && primaryKeyOf(table))) forgetIndexes(journal, table);
  if (aspect === 'indexes' && table.indexesKnown) {
    journal.set(table, 'keyKnown', knowsKey(table));
    journal.set(table, 'indexesKnown', false);
  }
  if (aspect === 'foreign-keys') for (const key of table.foreignKeys) dropForeignKey(scope, key);
  if (aspect === 'columns') journal.set(table, 'columnsKnown', false);
  for (const column of table.columns) {
    if (aspect === 'nullability' || (aspect === 'required' && !column.notNull))
      journal.set(column, 'notNull', undefined);
    if (aspect === 'types') journal.set(column, 'type', undefined);
    if (aspect === 'defaults') journal.set(column, 'filler', 'unknown');
  }
  // A key that is doubted stays in the model, so the journal need not show that doubt.
  if (journal.mark === mark && !(aspect === 'lost-key' && primaryKeyOf(table) && !mayHaveLostKey(table, scope.catalog)))
    return false;
  scope.catalog.noteHidden(table, aspect, cause);
  return true;
}

/** Says whether it had anything to hide. */
function hideOfPublication(
  scope: Scope,
  publication: Publication,
  aspect: PublicationAspect,
  { tables }: Effect,
  { site }: Unfollowed,
): boolean {
  const { journal } = scope;
  const listed = aspect === 'more-members' ? [] : publication.publicationTables.values();
  if (aspect === 'root' && !listed.some(({ table }) => table.isPartitioned)) return false;
  if (aspect === 'actions' || aspect === 'root' || aspect === 'publication') {
    forgetPublication(scope, publication);
    return true;
  }
  const leaving = listed.filter(({ table }) => mayPass(tables, table));
  if (publication.allTables || (aspect === 'members' && leaving.length === 0)) return false;
  for (const publicationTable of leaving) unlist(scope, publicationTable);
  journal.set(publication, 'membersKnown', false);
  journal.set(publication, 'unknownSince', site);
  return true;
}

/** After a statement that fails, what it was meant to make is not known to be absent: that would be one mistake twice. */
export function forgetAbsenceOf(
  scope: Scope,
  { verb, object, targets }: Pick<Sketch, 'verb' | 'object' | 'targets'>,
): void {
  const { catalog, journal } = scope;
  const name = targets[0]?.name;
  if (verb !== 'create' || name === undefined) return;
  if (object === 'publication' && !catalog.publications.get(name)) journal.forget(catalog.publications, name);
  if (object === 'subscription' && !catalog.subscriptions.get(name)) journal.forget(catalog.subscriptions, name);
  if (object !== 'table') return;
  for (const schema of catalog.schemas.values()) {
    journal.set(schema, 'complete', false);
    if (schema.tables.wasRemoved(name)) journal.forget(schema.tables, name);
  }
}

import { SharedResults } from '../../base/memo';
import { textOf } from '../../base/source';
import { type Action, ACTIONS, PUBLICATION_OPTIONS } from '../../postgres/options';
import type { Name, PublicationCommand } from '../../sql/command';
import { Registry } from '../model/journal';
import { Refused } from '../model/notes';
import type { Publication, Site } from '../model/objects';
import { changeMembers } from './publication-members';
import { unlist } from './publication-tables';
import { readOptions, tooNew, UNKNOWN_VALUE } from './read-options';
import type { Scope } from './scope';

const DEFAULT_PUBLISH = { value: new Set(ACTIONS), source: undefined };
const OFF = { value: false, source: undefined };
const actionSets = new SharedResults<ReadonlySet<Action>>(() => true);

export function runPublicationCommand(scope: Scope, command: PublicationCommand): void {
  if (scope.catalog.version < 15) refuseNewerSyntax(scope, command);
  const publication = command.verb === 'create' ? create(scope, command) : usePublication(scope, command.publication);
  setOptions(scope, publication, command);
  if (command.items.length > 0) changeMembers(scope, publication, command);
}

function refuseNewerSyntax(scope: Scope, { items, repeatedTableWord }: PublicationCommand): void {
  const uses = [
    ...items.flatMap((item) =>
      item.kind === 'schema'
        ? [{ span: item.span, feature: 'TABLES IN SCHEMA' }]
        : [
            { span: item.columns?.span, feature: 'A column list' },
            { span: item.filter?.span, feature: 'A row filter' },
          ],
    ),
    { span: repeatedTableWord, feature: 'A second TABLE in one list' },
  ];
  const [first] = uses
    .flatMap(({ span, feature }) => (span ? [{ span, feature }] : []))
    .sort((one, other) => one.span.start - other.span.start);
  if (!first) return;
  // After a comma, 14 reads TABLES as a table's name and stumbles over the next word.
  const [word = '', next = ''] = textOf(first.span).match(/\w+|\S/g) ?? [];
  const token = first.feature === 'TABLES IN SCHEMA' && first.span !== items[0]?.span ? next : word;
  throw tooNew(first.span, `syntax error at or near "${token}"`, first.feature, 15, scope);
}

function enter(scope: Scope, name: Name, created: Site | undefined, allTables?: Site): Publication {
  const publication: Publication = {
    name: name.name,
    created,
    named: scope.site(name.span),
    isDropped: false,
    allTables,
    publicationTables: new Registry(),
    schemas: new Registry(),
    membersKnown: created !== undefined,
    publish: DEFAULT_PUBLISH,
    viaRoot: OFF,
    generatedColumns: OFF,
  };
  scope.journal.put(scope.catalog.publications, name.name, publication);
  if (allTables) scope.journal.put(scope.catalog.broadPublications, publication, publication);
  scope.refer(name, { kind: 'publication', object: publication });
  return publication;
}

function create(scope: Scope, { publication: name, allTables }: PublicationCommand): Publication {
  claimName(scope, name);
  const site = scope.site(name.span);
  const publication = enter(scope, name, site, allTables && scope.site(allTables));
  scope.catalog.record({ kind: 'publication-created', site, publication });
  return publication;
}

function claimName(scope: Scope, name: Name): void {
  const holder = scope.catalog.publications.get(name.name);
  if (!holder) return;
  if (
    !holder.created ||
    !scope.stillHolds(holder.named, { stream: holder }) ||
    scope.session.mayHaveMovedSince(holder.named)
  )
    return forgetPublication(scope, holder);
  scope.refer(name, { kind: 'publication', object: holder });
  throw new Refused('publication', 'duplicate_object', name.span, `publication "${name.name}" already exists`, {
    related: [{ span: holder.named.span, message: 'It gets this name here.' }],
    advice: 'Change it with ALTER PUBLICATION. Dropping it first would forget its tables and can stall its slots.',
  });
}

/** The publication, which is taken to have been made elsewhere if the files do not show it. */
function usePublication(scope: Scope, name: Name): Publication {
  const { catalog } = scope;
  const publication = catalog.publications.get(name.name);
  if (publication) scope.refer(name, { kind: 'publication', object: publication });
  if (publication || !catalog.lacksPublication(name.name)) {
    const used = publication ?? enter(scope, name, undefined);
    scope.relyOn(used, !publication, name.span);
    return used;
  }
  const gone = catalog.events.findLast((event) => event.kind === 'publication-gone' && event.name === name.name);
  throw new Refused('publication', 'undefined_object', name.span, `publication "${name.name}" does not exist`, {
    related: gone && [{ span: gone.site.span, message: 'It is dropped or renamed here.' }],
    advice: 'Create it first, or use its present name.',
  });
}

function setOptions(scope: Scope, publication: Publication, { options }: PublicationCommand): void {
  const { journal } = scope;
  const {
    publish,
    publish_via_partition_root: viaRoot,
    publish_generated_columns: generated,
  } = readOptions(scope, options, PUBLICATION_OPTIONS, 'publication');
  // Actions that a placeholder names are unknown, and with none of them no rule speaks.
  if (publish) journal.set(publication, 'publish', { value: actionsIn(publish.value), source: publish.source });
  if (generated) journal.set(publication, 'generatedColumns', { ...generated, value: generated.value !== 'none' });
  if (!viaRoot) return;
  const needsRoot = publication.publicationTables
    .values()
    .find(({ table, filter, columns }) => table.isPartitioned && (filter ?? columns));
  if (viaRoot.value === 'false' && needsRoot && viaRoot.source) {
    const error = `cannot set parameter "publish_via_partition_root" to false for publication "${publication.name}"`;
    throw new Refused('publication', 'invalid_parameter_value', viaRoot.source.option.span, error, {
      related: [{ span: needsRoot.item.span, message: 'This partitioned table has a row filter or a column list.' }],
      advice: 'Move the filter or list to the partitions first.',
    });
  }
  journal.set(publication, 'viaRoot', {
    ...viaRoot,
    value: viaRoot.value === 'true' || viaRoot.value === UNKNOWN_VALUE,
  });
}

function actionsIn(list: string): ReadonlySet<Action> {
  return actionSets.get(list, () => new Set(ACTIONS.filter((action) => list.includes(action))));
}

/** Takes it out of the model and leaves open whether one of its name exists. */
export function forgetPublication(scope: Scope, publication: Publication): void {
  for (const publicationTable of publication.publicationTables.values()) unlist(scope, publicationTable);
  scope.journal.set(publication, 'isDropped', true);
  scope.journal.forget(scope.catalog.broadPublications, publication);
  scope.journal.forget(scope.catalog.publications, publication.name);
}

export function dropPublications(scope: Scope, names: readonly Name[], ifExists: boolean): void {
  const { catalog } = scope;
  const found = names.map((name) => ({
    name,
    publication: ifExists && !catalog.publications.get(name.name) ? undefined : usePublication(scope, name),
  }));
  for (const { name, publication } of found) {
    if (publication) forgetPublication(scope, publication);
    scope.journal.put(catalog.publications, name.name, undefined);
    catalog.record({ kind: 'publication-gone', site: scope.site(name.span), name: name.name, publication });
  }
}

export function renamePublication(scope: Scope, name: Name, to: Name): void {
  const { catalog, journal } = scope;
  const publication = usePublication(scope, name);
  claimName(scope, to);
  journal.put(catalog.publications, name.name, undefined);
  journal.put(catalog.publications, to.name, publication);
  journal.set(publication, 'name', to.name);
  journal.set(publication, 'named', scope.site(to.span));
  scope.refer(to, { kind: 'publication', object: publication });
  catalog.record({ kind: 'publication-gone', site: scope.site(name.span), name: name.name, publication });
}

import { appendTo, groupBy } from '../base/collections';
import { listOf } from '../base/wording';
import { isAnyEffect } from '../catalog/commands/effects';
import { type Catalog, displayName } from '../catalog/model/catalog';
import { lineageOf } from '../catalog/model/membership';
import { fingerprintOf, mayPass, type NamedObject, onlyNameOf } from '../catalog/model/name-test';
import type { Publication, Table } from '../catalog/model/objects';
import { knowsKey } from '../catalog/model/tables';
import type { Aspect, Effect, Unfollowed } from '../catalog/model/unfollowed';
import { effectiveIdentity, hasGuardedIdentity, mayHaveLostKey, primaryKeyOf } from '../catalog/model/write-check';
import { quoteName } from '../postgres/quote';
import { hasPlaceholder } from '../sql/templates';
import { assumedTablesOf, publicationsByTable, sendsOldRows } from './published';
import type { Topology } from './topology';

/** Text that was not followed, once however often it ran. */
export interface Unknown {
  readonly cause: Unfollowed;
  /** What that costs the review, as a sentence. Undefined where no rule would have asked. */
  readonly consequence: string | undefined;
}

/** Use through `topology.derive`. */
export function unknownsOf(topology: Topology): Unknown[] {
  const { impliedSubscribers } = topology.deployment;
  const unknowns = [...topology.catalogs, ...impliedSubscribers.values()].flatMap((catalog): Unknown[] => {
    const stakes = catalog.unfollowedTexts.length > 0 ? new Stakes(topology, catalog) : undefined;
    return catalog.unfollowedTexts.map((cause) => ({ cause, consequence: stakes?.consequenceOf(cause) }));
  });
  const places = groupBy([...unknowns, ...templatedMembers(topology)], ({ cause }) => {
    const { file, start } = cause.site.span;
    return `${start} ${file.path}`;
  });
  return [...places.values()].map((runs) => runs.find(({ consequence }) => consequence) ?? runs[0]);
}

function templatedMembers(topology: Topology): Unknown[] {
  return [...topology.derive(publicationsByTable).values()].flatMap(({ table, publishedTables: [first] }) => {
    if (!first?.publicationTable || table.created || !hasPlaceholder(table.name)) return [];
    const what = 'Replint cannot tell which tables this placeholder names';
    const remedy = 'Write their names out, or list them under assumePublished in replint.json.';
    const consequence = `That leaves the tables of publication ${quoteName(first.publication.name)} unknown.`;
    return [{ cause: { site: first.publicationTable.site, what, remedy, effects: [] }, consequence }];
  });
}

/** Something that a rule would ask about, and that unfollowed text has left unknown. */
interface Stake {
  readonly object: NamedObject;
  readonly aspect: Aspect;
  readonly label: string;
  readonly since: Unfollowed;
}

const COLUMN_ASPECTS = ['columns', 'required', 'nullability', 'types', 'defaults'] as const;
const MOST_NAMED = 3;
/** What is unknown, by the aspects that make it so, the gravest first. */
const SUBJECTS: readonly [subject: string, aspects: readonly Aspect[]][] = [
  ['the replica identity of', ['identity', 'key', 'lost-key']],
  ['the tables of publication', ['publication', 'members', 'more-members']],
  ['the options of publication', ['actions', 'root']],
  ['the columns of', COLUMN_ASPECTS],
  ['the indexes of', ['indexes']],
  ['the foreign keys of', ['foreign-keys']],
  ['the state of subscription', ['subscription']],
];

/** What the rules lack on one node. */
class Stakes {
  readonly #byAspect = new Map<Aspect, Stake[]>();
  readonly #byName = new Map<string, Stake[]>();
  readonly #byCause = new Map<Unfollowed, Stake[]>();
  // A history may repeat one loop in every file, so each answer is kept by what was asked.
  readonly #firstReached = new Map<string, Stake[]>();
  readonly #made = new Map<string, string | undefined>();
  /** The tables that take part in replication here, and that the files do not create. */
  readonly #undefinedTables: { name: string; schema: { name: string }; label: string }[] = [];
  readonly #sent: ReadonlySet<Table>;

  constructor(
    private readonly topology: Topology,
    private readonly catalog: Catalog,
  ) {
    const published = [...topology.derive(publicationsByTable).values()].filter((each) => each.catalog === catalog);
    const needIdentity = published.filter(({ publishedTables }) => publishedTables.some(sendsOldRows));
    this.#sent = new Set([...needIdentity.map(({ table }) => table), ...assumedTablesOf(topology, catalog)]);
    for (const table of this.#sent) this.#addIdentity(table);
    for (const { table } of published) if (!table.created) this.#addUndefined(table);
    for (const { link, publisher, table, target } of topology.flows) {
      if (link.subscriber === catalog && !target?.created && link.home !== publisher) this.#addUndefined(table);
      if (!target || target === table) continue;
      if (link.subscriber === catalog) this.#addIdentity(target);
      for (const each of [table, target])
        if (!each.columnsKnown || each.columns.some(({ type, notNull }) => !type || notNull === undefined))
          this.#add(each, displayName(each), COLUMN_ASPECTS);
    }
    const subscribes = topology.flows.some(({ link, target }) => target && link.subscriber === catalog);
    for (const table of subscribes ? catalog.tables() : []) this.#add(table, displayName(table), ['foreign-keys']);
    for (const object of new Set(catalog.used)) if ('publish' in object) this.#addPublication(object);
    for (const subscription of catalog.subscriptions.values())
      if (!subscription.publicationsKnown) this.#add(subscription, quoteName(subscription.name), ['subscription']);
    for (const stakes of this.#byAspect.values()) stakes.sort((a, b) => orderOf(a.since) - orderOf(b.since));
  }

  consequenceOf(cause: Unfollowed): string | undefined {
    const unknown = this.#leftUnknown(cause) ?? this.#madeBy(cause);
    if (unknown) return `That leaves ${unknown} unknown.`;
    const [guarded] = cause.effects.flatMap((effect) =>
      effect.aspect === 'guarded-identity' ? this.#reachedBy(effect, cause) : [],
    );
    return (
      guarded && `Where it does not, ${guarded} may have no replica identity, which fails every UPDATE and DELETE.`
    );
  }

  #leftUnknown(cause: Unfollowed): string | undefined {
    const effects = cause.effects.map((effect): Effect =>
      effect.aspect === 'later-tables' ? { aspect: 'identity', of: false } : effect,
    );
    for (const [subject, aspects] of SUBJECTS) {
      const own = effects.filter(({ aspect }) => aspects.includes(aspect));
      const labels = [...new Set(own.flatMap((effect) => this.#reachedBy(effect, cause)))];
      if (labels.length === 0) continue;
      return `${subject} ${listOf(labels.length > MOST_NAMED ? [...labels.slice(0, MOST_NAMED), 'others'] : labels)}`;
    }
    return undefined;
  }

  /** The first few objects that have been unknown since this text ran, or since before, and that it may change. */
  #reachedBy({ aspect, of }: Effect, cause: Unfollowed): string[] {
    const key = aspect + fingerprintOf(of);
    let first = this.#firstReached.get(key);
    if (!first) {
      const name = onlyNameOf(of);
      const stakes = name === undefined ? this.#byAspect.get(aspect) : this.#byName.get(`${aspect} ${name}`);
      first = (stakes ?? []).filter(({ object }) => mayPass(of, object)).slice(0, MOST_NAMED + 1);
      this.#firstReached.set(key, first);
    }
    const own = this.#byCause.get(cause)?.filter((stake) => stake.aspect === aspect) ?? [];
    return [...own, ...first.filter(({ since }) => orderOf(since) <= orderOf(cause))].map(({ label }) => label);
  }

  #madeBy({ effects }: Unfollowed): string | undefined {
    const isAnySql = isAnyEffect(effects);
    for (const effect of effects) {
      const key = effect.aspect + fingerprintOf(effect.of, effect.tables, isAnySql);
      if (!this.#made.has(key)) this.#made.set(key, this.#mayHaveMade(effect, isAnySql));
      if (this.#made.get(key) !== undefined) return this.#made.get(key);
    }
    return undefined;
  }

  #mayHaveMade({ aspect, of, tables }: Effect, isAnySql: boolean): string | undefined {
    const { catalog, topology } = this;
    if (aspect === 'new-streams' || aspect === 'more-members') {
      const subscribes = topology.links.some(({ publisher }) => !publisher || publisher === catalog);
      return !isAnySql || subscribes ? 'what is published or subscribed' : undefined;
    }
    if (aspect !== 'new-tables' && aspect !== 'new-relations') return undefined;
    const table = this.#undefinedTables.find((each) => mayPass(of, each));
    if (table) return `table ${table.label}`;
    if (aspect === 'new-relations') {
      const parents =
        tables === false ? [] : catalog.tables().filter((each) => each.isPartitioned && mayPass(tables, each));
      const parent = parents.find(
        (each) =>
          !primaryKeyOf(each) &&
          lineageOf(each).some((one) =>
            one.publicationTables.values().some(({ publication }) => publication.publish.value.has('update')),
          ),
      );
      return parent && `the replica identity of new partitions of ${displayName(parent)}`;
    }
    const name = onlyNameOf(of);
    if (name !== undefined && catalog.schemas.values().some((schema) => schema.tables.get(name)?.created))
      return undefined;
    const { options } = topology.deployment.plan;
    const isAssumed = options.assumesPublished && (name === undefined || options.isAssumedPublished('public', name));
    const reaches = ({ allTables, schemas }: Publication): boolean =>
      allTables !== undefined || schemas.values().some(({ schema }) => mayPass(of, { schema }));
    if (!isAssumed && !catalog.broadPublications.values().some(reaches)) return undefined;
    return name === undefined ? 'the published tables that it may create' : `table ${quoteName(name)}`;
  }

  #addIdentity(table: Table): void {
    const { identity } = table;
    const label = displayName(table);
    const lacksKey = !primaryKeyOf(table);
    if (identity.form === 'default' && mayHaveLostKey(table, this.catalog)) this.#add(table, label, ['lost-key']);
    if (identity.form === 'unknown') this.#add(table, label, ['identity']);
    if (lacksKey && !knowsKey(table) && effectiveIdentity(table).kind === 'unknown') this.#add(table, label, ['key']);
    if (lacksKey && identity.form === 'full' && !table.indexesKnown && this.topology.flows.length > 0)
      this.#add(table, label, ['indexes']);
    if (hasGuardedIdentity(table, this.catalog) && this.#sent.has(table)) this.#add(table, label, ['guarded-identity']);
  }

  #addUndefined(table: Table): void {
    this.#undefinedTables.push({ name: table.name, schema: table.schema, label: displayName(table) });
  }

  #addPublication(publication: Publication): void {
    const label = quoteName(publication.name);
    const { publications } = this.catalog;
    if (!publication.isDropped && !publication.membersKnown) this.#add(publication, label, ['members', 'more-members']);
    if (
      publication.isDropped &&
      !publications.get(publication.name)?.created &&
      !publications.wasRemoved(publication.name)
    )
      this.#add(publication, label, ['publication', 'actions', 'root']);
  }

  #add(object: NamedObject, label: string, aspects: readonly Aspect[]): void {
    for (const aspect of aspects) {
      const since = this.catalog.hidden.get(object)?.[aspect];
      if (!since) continue;
      const stake = { object, aspect, label, since };
      appendTo(this.#byCause, since, stake);
      appendTo(this.#byAspect, aspect, stake);
      appendTo(this.#byName, `${aspect} ${object.name ?? ''}`, stake);
    }
  }
}

const orderOf = ({ site }: Unfollowed): number => site.execution.order;

import { displayName } from '../../../catalog/catalog';
import type { Publication, Setting } from '../../../catalog/model';
import { ACTIONS } from '../../../catalog/options';
import { hasPlaceholder } from '../../../sql/placeholders';
import { quoteLiteral, quoteName } from '../../../sql/quote';
import { aboutPublication, type Comparison, type Deployed, type Described, type Difference } from './difference';
import { addMembers, memberDrift } from './members';
import { when } from './migration';

/** `histories` are best first: a publication that none of them has goes to the first. */
export function* publicationDrift(
  histories: readonly [Described, ...Described[]],
  server: Deployed,
): Iterable<Difference> {
  const seen = new Set<string>();
  for (const described of histories) {
    for (const publication of described.catalog.publications.values()) {
      if (seen.has(publication.name) || hasPlaceholder(publication.name)) continue;
      seen.add(publication.name);
      const actual = server.catalog.publications.get(publication.name);
      if (actual) yield* compare({ publication, actual, described, server });
      else yield onlyInFiles(publication, described, server);
    }
  }
  for (const actual of server.catalog.publications.values()) {
    if (seen.has(actual.name) || histories.some((described) => mayMake(described, actual))) continue;
    yield onlyOnServer(actual, histories[0], server);
  }
}

/** Supabase makes and fills this one for its Broadcast feature. */
const SUPABASE_INTERNAL = 'supabase_realtime_messages_publication';

/** A platform's own publication, such as `supabase_realtime`, is no drift until it has a table. */
function mayMake({ catalog, topology }: Described, actual: Publication): boolean {
  if (catalog.lacksPublication(actual.name)) return false;
  const isEmpty = !actual.allTables && listsNothing(actual);
  return (
    actual.name === SUPABASE_INTERNAL ||
    catalog.unfollowed !== undefined ||
    catalog.publications.values().some(({ name }) => hasPlaceholder(name)) ||
    (isEmpty && topology.deployment.plan.options.hasExternalConsumer(actual.name))
  );
}

function listsNothing({ listings, schemas }: Publication): boolean {
  return listings.values().length === 0 && schemas.values().length === 0;
}

function onlyInFiles(publication: Publication, described: Described, server: Deployed): Difference {
  const name = quoteName(publication.name);
  return {
    ...aboutPublication(publication, described),
    message: `Publication ${name} is in the migrations, but not on ${server.name}.`,
    inFiles: publication.named.span,
    steps: [{ phase: 'publication', sql: `DROP PUBLICATION IF EXISTS ${name};` }],
  };
}

function onlyOnServer(actual: Publication, described: Described, server: Deployed): Difference {
  const name = quoteName(actual.name);
  return {
    ...aboutPublication(actual, described),
    message: `Publication ${name} is on ${server.name}, for ${contentsOf(actual)}, but not in the migrations.`,
    onServer: actual.named.span,
    steps: [
      { phase: 'publication', sql: when(`NOT EXISTS (${lookUp(actual)})`, create(actual)) },
      ...addMembers(actual, described),
    ],
  };
}

function* compare(comparison: Comparison): Iterable<Difference> {
  const { publication, actual } = comparison;
  if (Boolean(publication.allTables) === Boolean(actual.allTables)) {
    yield* optionDrift(comparison);
    yield* memberDrift(comparison);
  } else if (publication.created || !listsNothing(publication)) {
    yield allTablesDrift(comparison);
  }
}

/** No ALTER turns FOR ALL TABLES on or off, so the publication is made anew. */
function allTablesDrift({ publication, actual, described, server }: Comparison): Difference {
  const name = quoteName(actual.name);
  const isOutdated = `EXISTS (${lookUp(actual)} AND ${actual.allTables ? 'NOT ' : ''}puballtables)`;
  return {
    ...aboutPublication(actual, described),
    message: `Publication ${name} is for ${contentsOf(actual)} on ${server.name}, but for ${contentsOf(publication)} in the migrations.`,
    inFiles: (publication.allTables ?? publication.named).span,
    onServer: actual.named.span,
    steps: [
      { phase: 'publication', sql: when(isOutdated, `DROP PUBLICATION ${name};`, create(actual)) },
      ...addMembers(actual, described),
    ],
  };
}

function* optionDrift({ publication, actual, described, server }: Comparison): Iterable<Difference> {
  const name = quoteName(actual.name);
  const actualOptions = optionsOf(actual);
  for (const [at, { option, value, source }] of optionsOf(publication).entries()) {
    const actualValue = actualOptions[at]?.value ?? value;
    if (value === actualValue || !(publication.created ?? source)) continue;
    yield {
      ...aboutPublication(actual, described),
      message: `Publication ${name} has ${option} = ${actualValue} on ${server.name}, but ${value} in the migrations.`,
      inFiles: source?.option.span ?? publication.named.span,
      onServer: actual.named.span,
      steps: [{ phase: 'options', sql: `ALTER PUBLICATION ${name} SET (${option} = ${actualValue});` }],
    };
  }
}

interface OptionValue extends Setting<string> {
  readonly option: string;
  readonly isDefault: boolean;
}

function optionsOf({ publish, viaRoot, generatedColumns }: Publication): OptionValue[] {
  const actions = ACTIONS.filter((action) => publish.value.has(action));
  return [
    {
      option: 'publish',
      source: publish.source,
      value: quoteLiteral(actions.join(', ')),
      isDefault: actions.length === ACTIONS.length,
    },
    {
      option: 'publish_via_partition_root',
      source: viaRoot.source,
      value: String(viaRoot.value),
      isDefault: !viaRoot.value,
    },
    {
      option: 'publish_generated_columns',
      source: generatedColumns.source,
      value: generatedColumns.value ? 'stored' : 'none',
      isDefault: !generatedColumns.value,
    },
  ];
}

function create(publication: Publication): string {
  const options = optionsOf(publication).flatMap(({ option, value, isDefault }) =>
    isDefault ? [] : `${option} = ${value}`,
  );
  const tail =
    (publication.allTables ? ' FOR ALL TABLES' : '') + (options.length > 0 ? ` WITH (${options.join(', ')})` : '');
  return `CREATE PUBLICATION ${quoteName(publication.name)}${tail};`;
}

function lookUp({ name }: Publication): string {
  return `SELECT FROM pg_publication WHERE pubname = ${quoteLiteral(name)}`;
}

const SHOWN_MEMBERS = 3;

function contentsOf({ allTables, listings, schemas }: Publication): string {
  if (allTables) return 'all tables';
  const members = [
    ...schemas.values().map(({ schema }) => `schema ${quoteName(schema.name)}`),
    ...listings.values().map(({ table }) => displayName(table)),
  ];
  const more = members.length > SHOWN_MEMBERS ? ` and ${members.length - SHOWN_MEMBERS} more` : '';
  return members.slice(0, SHOWN_MEMBERS).join(', ') + more || 'no table';
}

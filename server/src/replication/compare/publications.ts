import type { Catalog } from '../../catalog/model/catalog';
import type { Publication } from '../../catalog/model/objects';
import { hasPlaceholder } from '../../sql/placeholders';
import { ASSUMED_NAME } from '../assumed';
import type { DatabaseInFiles, Difference } from './difference';
import { compareMembers, showsAllMembers } from './members';
import { publicationOptions } from './publication-options';

/** `databases` are best first: a publication that none of them has goes to the first. */
export function* comparePublications(
  databases: readonly [DatabaseInFiles, ...DatabaseInFiles[]],
  server: Catalog,
): Iterable<Difference> {
  const seen = new Set<string>();
  for (const described of databases) {
    for (const expected of described.catalog.publications.values()) {
      if (seen.has(expected.name) || hasPlaceholder(expected.name)) continue;
      seen.add(expected.name);
      const actual = server.publications.get(expected.name);
      if (!actual) yield { kind: 'publication-missing', described, expected };
      else if (Boolean(expected.allTables) === Boolean(actual.allTables)) {
        yield* compareOptions(expected, actual, described);
        yield* compareMembers({ expected, actual, described, server });
      } else if (expected.created || !listsNothing(expected)) yield { kind: 'all-tables', described, expected, actual };
    }
  }
  for (const actual of server.publications.values()) {
    if (
      seen.has(actual.name) ||
      actual.name === ASSUMED_NAME ||
      databases.some((described) => mayMake(described, actual))
    )
      continue;
    yield { kind: 'publication-extra', described: databases[0], actual };
  }
}

/** The server's publications of which the files may have made more than Replint could follow. */
export function unclearPublications(databases: readonly DatabaseInFiles[], server: Catalog): Publication[] {
  return server.publications.values().filter((actual) => {
    const described = databases.find(({ catalog }) => catalog.publications.get(actual.name));
    const expected = described?.catalog.publications.get(actual.name);
    if (described && expected) return !actual.allTables && !showsAllMembers(expected, described);
    const isOthers =
      [ASSUMED_NAME, SUPABASE_INTERNAL].includes(actual.name) || (!actual.allTables && listsNothing(actual));
    return !isOthers && databases.some((each) => mayMake(each, actual));
  });
}

function* compareOptions(
  inFiles: Publication,
  onServer: Publication,
  described: DatabaseInFiles,
): Iterable<Difference> {
  const actualOptions = publicationOptions(onServer);
  for (const [at, expected] of publicationOptions(inFiles).entries()) {
    const actual = actualOptions[at] ?? expected;
    const isKnown = inFiles.created ?? expected.source;
    if (isKnown && expected.value !== actual.value) yield { kind: 'option', described, expected, actual };
  }
}

/** Supabase makes and fills this one for its Broadcast feature. */
const SUPABASE_INTERNAL = 'supabase_realtime_messages_publication';

/** A platform's own publication, such as `supabase_realtime`, is no drift until it has a table. */
function mayMake({ catalog, topology }: DatabaseInFiles, actual: Publication): boolean {
  if (catalog.lacksPublication(actual.name)) return false;
  const isEmpty = !actual.allTables && listsNothing(actual);
  return (
    actual.name === SUPABASE_INTERNAL ||
    catalog.unfollowed !== undefined ||
    catalog.publications.values().some(({ name }) => hasPlaceholder(name)) ||
    (isEmpty && topology.hasExternalConsumer(actual.name))
  );
}

function listsNothing({ publicationTables, schemas }: Publication): boolean {
  return publicationTables.values().length === 0 && schemas.values().length === 0;
}

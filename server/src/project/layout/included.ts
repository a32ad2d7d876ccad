import { basename, dirname } from 'node:path';
import type { SqlFile } from './files';
import { includeCandidates } from './includes';
import { isAsideFolder, takesDown } from './roles';
import type { Traits } from './traits';

const INHERITED = ['mayConcernReplication', 'createsTable', 'createsPublication', 'createsSubscription'] as const;

/** Gives each file the traits of those that it includes with `\i` or `\ir`, and tells those which file runs them. */
export function linkIncludes(sqlFiles: readonly SqlFile[]): readonly SqlFile[] {
  const includers = sqlFiles.filter(({ traits }) => traits.includes.length > 0);
  if (includers.length === 0) return sqlFiles;
  const byPath = new Map(sqlFiles.map((sqlFile) => [sqlFile.file.path, sqlFile]));
  const includedIn = ({ file, traits }: SqlFile): SqlFile[] =>
    traits.includes.flatMap(
      (include) => includeCandidates(file.path, include).flatMap((path) => byPath.get(path) ?? [])[0] ?? [],
    );
  const direct = new Map(includers.map((includer) => [includer, includedIn(includer)]));
  const included = new Set([...direct.values()].flat());
  const traits = new Map<SqlFile, Traits>();
  const runners = new Map<SqlFile, string>();
  for (const includer of includers) {
    const reached = new Set([includer]);
    for (const each of reached) for (const next of direct.get(each) ?? []) reached.add(next);
    const inherited = INHERITED.map((trait) => [trait, [...reached].some((each) => each.traits[trait])] as const);
    traits.set(includer, { ...includer.traits, ...Object.fromEntries(inherited) });
    // What a test or a reset does after it has loaded the schema says nothing about production.
    const { path } = includer.file;
    if (included.has(includer) || takesDown(basename(path)) || isAsideFolder(basename(dirname(path)))) continue;
    for (const each of reached) if (each !== includer) runners.set(each, path);
  }
  return sqlFiles.map((each) => ({
    file: each.file,
    traits: traits.get(each) ?? each.traits,
    includedBy: runners.get(each),
  }));
}

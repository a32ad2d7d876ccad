// Why a file is in no history, or not in that of its folder.
import { dirname } from 'node:path';
import { isInside, pathWithin } from '../../base/paths';
import type { Policy } from '../config/policy';
import type { LeftOut } from '../plan';
import { MIGRATION_IN_CODE } from '../tools/conventions';
import { hasOtherDialect, hasPostgresSyntax, namesOtherDialect } from './dialect';
import type { ClassifiedFolder, PlacedFile } from './folders';
import type { Group } from './grouping';
import { isDumpOf, tablesCreatedBy } from './scripts';

/**
 * Whether these files are for another database system, by their code or by a folder within the project. The project
 * starts at its replint.json, or else at `top`. Any sign of PostgreSQL, and a table that the user names, outweigh that.
 */
export function isForOtherDatabase(members: readonly PlacedFile[], policy: Policy, top: string): boolean {
  const [first] = members;
  if (!first || members.some(({ traits }) => traits.createsPublication || traits.createsSubscription)) return false;
  const holds = (question: (text: string) => boolean): boolean =>
    members.some(({ file, folder, traits }) => !traits.isCode && folder.files.ask(file.path, question));
  const isClickHouse = members.some(
    ({ file, traits }) => traits.isCode && /\bengine\b\W+\w*MergeTree/i.test(file.text),
  );
  const root = policy.configPath === undefined ? top : dirname(policy.configPath);
  const steps = isInside(root, first.folder.path) ? pathWithin(root, first.folder.path).split('/') : [];
  return (
    (isClickHouse || steps.some(namesOtherDialect) || holds(hasOtherDialect)) &&
    !holds(hasPostgresSyntax) &&
    !members.some((member) => tablesCreatedBy(member).some((table) => policy.namesTable(table.replace(/.*\./, ''))))
  );
}

/** The files of a folder that its history does not run. */
export function leftOutOf(classified: ClassifiedFolder, groupsOf: (path: string) => readonly Group[]): LeftOut[] {
  const { folder, migrations, scripts, listedBy, unused } = classified;
  const reasons = [...unused]
    .filter(([{ file }]) => groupsOf(file.path).length === 0)
    .map(([{ file }, reason]) => ({ path: file.path, reason }));
  const [first] = migrations;
  if (!first) return reasons;
  const own = groupsOf(first.file.path);
  for (const script of scripts) {
    const { path } = script.file;
    if (groupsOf(path).some((group) => own.includes(group))) continue;
    const what = listedBy
      ? `${listedBy} does not list it`
      : isDumpOf(migrations, script)
        ? 'it is a dump'
        : 'it is not named like a migration';
    reasons.push({ path, reason: `${what}, so it is reviewed on its own` });
  }
  const inCode = folder.files
    .upwards(folder.path, MIGRATION_IN_CODE)
    .filter(({ path }) => dirname(path) === folder.path);
  return [...reasons, ...inCode.map(({ path }) => ({ path, reason: 'it is not SQL' }))];
}

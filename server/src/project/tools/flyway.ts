import { basename, dirname, resolve, sep } from 'node:path';
import { groupBy } from '../../base/collections';
import { commonFolder, isInside, pathWithin } from '../../base/paths';
import type { Statement } from '../../sql/command';
import { namesOtherDialect } from '../layout/dialect';
import { isAsideFolder } from '../layout/roles';
import { fromBaseline, hasFile } from './conventions';
import { asNumbers } from './order';
import type { Candidates, FilePart, Gathering, KnownFiles, Tool } from './tools';
import { wordsOf } from './transactions';

const MIGRATION = /(?:^|\/)(?:([VB])(\d[\d._]*?)|R)__([^/]*)$/;
// The callbacks that run during `migrate`, in their order around the versioned (V) and repeatable (R) migrations.
const PHASES = ['afterConnect', 'beforeMigrate', 'beforeEachMigrate', 'V', 'afterEachMigrate', 'afterVersioned'].concat(
  ['beforeRepeatables', 'R', 'afterMigrateApplied', 'afterMigrate'],
);
const CALLBACK = new RegExp(`(?:^|/)(${PHASES.filter(({ length }) => length > 1).join('|')})(?:__[^/]*)?\\.sql$`);
/** The names of all files that Flyway runs going up. */
export const FLYWAY_FILE = new RegExp(`${MIGRATION.source}|${CALLBACK.source}`);

export const LOCATION_NAME = /^(?:migrations?|flyway|sql)$/i;
const SETTINGS_NAME = /^flyway\.(?:conf|toml)$|^application[-\w]*\.(?:properties|ya?ml)$/i;
const IN_TRANSACTION = /^\s*(?:[\w.]*flyway\.)?execute-?InTransaction\s*[=:]\s*"?(true|false)/im;
const MIXED = /^\s*(?:[\w.]*flyway\.)?mixed\s*[=:]\s*"?(true|false)/im;
const DETECTED =
  /^(?:(?:create|drop) (?:subscription|database|tablespace|(?:unique )?index concurrently)|alter system|vacuum|discard all|reindex (?:verbose )?(?:schema|database|system))\b/;

export const FLYWAY: Tool = {
  name: 'Flyway',
  owns: hasFile(MIGRATION),
  ownFiles: /\/flyway\.(?:conf|toml)|\.sql\.conf|\/resources\/application[-\w]*\.(?:properties|ya?ml)/,
  referencesIn: ({ path, text }) => locationsIn(path, text).map((location) => [location]),
  gather,
  runs: FLYWAY_FILE,
  order: (name) => {
    const [, prefix, version, title = name] = MIGRATION.exec(name) ?? [];
    const phase = CALLBACK.exec(name)?.[1] ?? (version === undefined ? 'R' : 'V');
    // A baseline follows the migration of its own version, which it restates too.
    const rank = version === undefined ? '' : `${versionKey(version)} ${prefix === 'B' ? 1 : 0}`;
    return `${PHASES.indexOf(phase)} ${rank} ${title}`;
  },
  select: (folder, runs) => {
    const selection = fromBaseline(
      folder,
      runs.filter((name) => versionOf(name) !== undefined),
      (name) => MIGRATION.exec(name)?.[1] === 'B',
    );
    return { ...selection, runs: runs.filter((name) => !selection.unused?.has(name)) };
  },
  repeatable: new RegExp(`(?:^|/)R__[^/]*$|${CALLBACK.source}`),
  wraps: (part) => statedTransaction(part) ?? (isRefused(part) || !part.statements.some(isDetected)),
  beginsAgain: true,
  refuses: (part) =>
    isRefused(part)
      ? {
          message: 'Flyway refuses a file that mixes this statement with others that run in a transaction',
          advice: 'Give it a migration file of its own, which Flyway runs outside a transaction.',
        }
      : undefined,
  optOutAdvice: 'Put "executeInTransaction=false" in a file named like this one, with ".conf" added.',
  writing: {
    version: /\d+(?:[._]\d+)*/,
    stem: (version, title) => `V${version}__${title}`,
    companions: ({ path }, { isAlone }) =>
      isAlone ? [{ path: `${path}.conf`, text: 'executeInTransaction=false\n' }] : [],
  },
};

/** Java migrations lie in the same package as the SQL, under another root. */
export function codeFoldersOf(folder: string): string[] {
  const folders = ['java', 'kotlin', 'scala'].map((root) => folder.replace(`${sep}resources${sep}`, sep + root + sep));
  return folders.filter((each) => each !== folder);
}

/** `1.2`, `1_2` and `1.2.0` are one version. */
function versionKey(version: string): string {
  return asNumbers(version.replaceAll('_', '.').replace(/(?:\.0+)+$/, ''));
}

function versionOf(name: string): string | undefined {
  return MIGRATION.exec(name)?.[2];
}

/** Flyway knows by its first words that a statement refuses a transaction. */
function isDetected(statement: Statement): boolean {
  return DETECTED.test(wordsOf(statement, 4));
}

function projectSetting(pattern: RegExp, { folder }: FilePart): boolean | undefined {
  const texts = folder.files.upwards(folder.path, SETTINGS_NAME).map(({ text }) => text);
  return settingIn(texts.join('\n'), pattern);
}

function settingIn(text: string, pattern: RegExp): boolean | undefined {
  const value = pattern.exec(text)?.[1];
  return value === undefined ? undefined : value.toLowerCase() === 'true';
}

/** Undefined where the settings leave it to the file's statements. */
function statedTransaction(part: FilePart): boolean | undefined {
  const own = settingIn(part.folder.read(`${part.name}.conf`) ?? '', IN_TRANSACTION);
  return own ?? (projectSetting(IN_TRANSACTION, part) === false ? false : undefined);
}

function isRefused(part: FilePart): boolean {
  const { statements } = part;
  const isMixed = statements.some(isDetected) && !statements.every(isDetected);
  return isMixed && statedTransaction(part) === undefined && projectSetting(MIXED, part) !== true;
}

function locationsIn(path: string, text: string): string[] {
  if (!/^flyway\./i.test(basename(path))) return [];
  const settings = text.replace(/^\s*#.*/gm, '');
  return [...settings.matchAll(/filesystem:([^\s,"'*]+)/g)].map(([, location = '']) =>
    resolve(dirname(path), location),
  );
}

/** A folder with at least one file that Flyway runs. */
interface Source {
  readonly path: string;
  readonly paths: readonly string[];
  readonly versions: readonly string[];
}

/** Flyway searches subfolders, and orders by version across all of its locations. */
function gather({ paths, files, isOneDatabase }: Candidates): Gathering[] {
  if (!paths.some((path) => path.includes('__'))) return [];
  const sources = [...groupBy(paths, dirname)].flatMap(([path, members]): Source[] => {
    const names = members.map((member) => basename(member));
    const versions = names.filter((name) => name.startsWith('V')).flatMap((name) => versionOf(name) ?? []);
    return names.some((name) => FLYWAY_FILE.test(name)) ? [{ path, paths: members, versions }] : [];
  });
  return [...groupBy(sources, ({ path }) => configListing(path, files))]
    .flatMap(([config, group]) => partition(group, files, isOneDatabase || config !== undefined))
    .map((group) => ({ path: commonFolder(group.map(({ path }) => path)), paths: group.flatMap((each) => each.paths) }))
    .filter((gathering) => gathering.paths.some((path) => MIGRATION.test(basename(path))));
}

/** The flyway.conf or flyway.toml that has this folder among its locations. */
function configListing(folder: string, files: KnownFiles): string | undefined {
  return files
    .upwards(folder, SETTINGS_NAME)
    .find(({ path, text }) => locationsIn(path, text).some((location) => isInside(location, folder)))?.path;
}

const publishes = (text: string): boolean => /\bcreate\s+publication\b/i.test(text);
const subscribes = (text: string): boolean => /\bcreate\s+subscription\s+\S+\s+connection\b/i.test(text);

/** Cuts folders into the largest groups that one run of Flyway could read. */
function partition(sources: readonly Source[], files: KnownFiles, isStated: boolean): (readonly Source[])[] {
  if (sources.length < 2) return sources.length === 0 ? [] : [sources];
  const root = commonFolder(sources.map(({ path }) => path));
  const stepsTo = ({ path }: Source): string[] => pathWithin(root, path).split('/').filter(Boolean);
  const has = (question: (text: string) => boolean, { paths }: Source): boolean =>
    paths.some((path) => files.ask(path, question));
  const hasPublisher = !isStated && sources.some((source) => has(publishes, source));
  const isApart = (source: Source): boolean =>
    stepsTo(source).some((name) => namesOtherDialect(name) || (!isStated && isAsideFolder(name))) ||
    (hasPublisher && has(subscribes, source) && !has(publishes, source));
  const apart = new Set(sources.filter(isApart));
  const rest = sources.filter((source) => !apart.has(source));

  const versions = rest.flatMap((source) => source.versions);
  const isLocation = isStated || LOCATION_NAME.test(basename(root)) || rest.some(({ path }) => path === root);
  // Two databases would both count from 1, so neighbours that share one counter are one history.
  const sharesCounter =
    versions.every((version) => !/^(?:19|20)\d\d/.test(version)) && rest.every((each) => stepsTo(each).length === 1);
  const areReleases = rest.every((source) => stepsTo(source).every((name) => /^v?\d[\d._-]*$/i.test(name)));
  const isOneHistory =
    (isLocation || sharesCounter || areReleases) && new Set(versions.map(versionKey)).size === versions.length;
  const byChild = (group: Iterable<Source>): (readonly Source[])[] =>
    [...groupBy(group, (source) => stepsTo(source)[0]).values()].flatMap((each) => partition(each, files, isStated));
  return rest.length > 0 && isOneHistory ? [rest, ...byChild(apart)] : byChild(sources);
}

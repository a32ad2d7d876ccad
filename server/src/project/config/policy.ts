import { dirname } from 'node:path';
import { NEWEST_VERSION, readVersion } from '../../postgres/versions';
import { namesExternalConsumer } from '../consumers/names';
import type { Files } from '../layout/files';
import type { Group } from '../layout/grouping';
import type { PlanOptions } from '../plan';
import { nameMatcher, pathMatcher, tableMatcher } from './patterns';
import type { Config } from './schema';

export type Level = 'error' | 'warning' | 'info' | 'off';

/** What flags and the editor's settings say. They outrank replint.json. */
export interface Settings {
  readonly pgVersion?: number;
  /** Governs every file, in place of the nearest replint.json. */
  readonly configPath?: string;
  readonly assumePublished?: readonly string[];
  readonly rules?: Readonly<Record<string, Level>>;
  /** The files that have yet to be deployed. By default, the last of each history. */
  readonly newFiles?: ReadonlySet<string>;
}

/** A replint.json and the settings, joined. */
export class Policy {
  readonly excludes: (path: string) => boolean;
  readonly #ignores: { isMatch: (path: string) => boolean; rules: string[] }[];

  constructor(
    readonly config: Config,
    readonly configPath: string | undefined,
    private readonly settings: Settings,
  ) {
    const root = dirname(configPath ?? '');
    this.excludes = pathMatcher(config.exclude ?? [], root);
    this.#ignores = (config.ignore ?? []).map(({ files, rules }) => ({ isMatch: pathMatcher(files, root), rules }));
  }

  /** The level that the user set for a rule; undefined where its own severity holds. */
  levelOf(rule: string): Level | undefined {
    return this.settings.rules?.[rule] ?? this.config.rules?.[rule];
  }

  ignores(rule: string, path: string): boolean {
    return this.#ignores.some(({ isMatch, rules }) => rules.includes(rule) && isMatch(path));
  }

  optionsFor(group: Group, files: Files): Omit<PlanOptions, 'includedScript'> {
    const { config, settings } = this;
    const nodes = new Map(Object.entries(config.nodes ?? {}));
    const members = group.runs.flatMap((run) => run.members);
    const isPostgres =
      members.some(({ traits }) => traits.createsPublication) ||
      !members.some(({ file, traits }) => traits.isOtherDialect || OTHER_DIALECT_PATH.test(file.path));
    const assumed = (isPostgres ? [...(config.assumePublished ?? []), ...(settings.assumePublished ?? [])] : []).map(
      tableMatcher,
    );
    const external = (config.externalConsumers ?? []).map(nameMatcher);
    const newest = new Set(group.runs.map(({ home, members: own }) => home && own.at(-1)?.file.path));
    return {
      versionOf: (node) =>
        settings.pgVersion ??
        nodes.get(node)?.pgVersion ??
        config.pgVersion ??
        versionInFiles(group, node, files) ??
        NEWEST_VERSION,
      nodeOfHost: (host) =>
        [...nodes].find(([, { hosts }]) => hosts?.some((known) => known.toLowerCase() === host.toLowerCase()))?.[0],
      isAssumedPublished: (schema, table) => assumed.some((isMatch) => isMatch(schema, table)),
      assumesPublished: assumed.length > 0,
      hasExternalConsumer: (name) => namesExternalConsumer(name) || external.some((isMatch) => isMatch(name)),
      isNew: ({ path }) => (settings.newFiles ?? newest).has(path),
    };
  }
}

const OTHER_DIALECT_PATH =
  /(?<![a-z])(?:sqlite3?|clickhouse|mysql|mariadb|mssql|sqlserver|oracle|duckdb)(?![a-z])[^\\/]*(?:[\\/][^\\/]+){1,3}$/i;

function versionInFiles({ runs }: Group, node: string, files: Files): number | undefined {
  for (const { members, home } of runs.filter((run) => run.node === node)) {
    const supabase =
      home && /^\s*major_version\s*=\s*(\d+)/m.exec(files.read(home.folder.path, '../config.toml') ?? '');
    // A dump at the start of a long history says where the database was then, not where it is now.
    const version = supabase
      ? readVersion(supabase[1] ?? '')
      : members.findLast(({ traits, tool }) => traits.dumpedFrom && (!tool || members.length === 1))?.traits.dumpedFrom;
    if (version) return version;
  }
  return undefined;
}

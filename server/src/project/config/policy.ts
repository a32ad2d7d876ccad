import { dirname } from 'node:path';
import { NEWEST_VERSION, readVersion } from '../../postgres/versions';
import { namesOtherProduct } from '../consumers/names';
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
  readonly #assumed: string[];
  readonly #ignores: { isMatch: (path: string) => boolean; rules: string[] }[];

  constructor(
    readonly config: Config,
    readonly configPath: string | undefined,
    private readonly settings: Settings,
  ) {
    const root = dirname(configPath ?? '');
    this.excludes = pathMatcher(config.exclude ?? [], root);
    this.#assumed = [...(config.assumePublished ?? []), ...(settings.assumePublished ?? [])];
    this.#ignores = (config.ignore ?? []).map(({ files, rules }) => ({ isMatch: pathMatcher(files, root), rules }));
  }

  /** The level that the user set for a rule; undefined where its own severity holds. */
  levelOf(rule: string): Level | undefined {
    return this.settings.rules?.[rule] ?? this.config.rules?.[rule];
  }

  ignores(rule: string, path: string): boolean {
    return this.#ignores.some(({ isMatch, rules }) => rules.includes(rule) && isMatch(path));
  }

  /** Whether `assumePublished` has this table by its own name, and not through a wildcard. */
  namesTable(table: string): boolean {
    return this.#assumed.some((pattern) => pattern.toLowerCase().replaceAll('"', '').split('.').at(-1) === table);
  }

  optionsFor(group: Group): Omit<PlanOptions, 'includedScript'> {
    const { config, settings } = this;
    const nodes = new Map(Object.entries(config.nodes ?? {}));
    const assumed = this.#assumed.map(tableMatcher);
    const external = (config.externalConsumers ?? []).map(nameMatcher);
    const newest = new Set(
      group.runs.map(
        ({ home, members }) => home && members.findLast(({ name }) => !home.tool?.repeatable?.test(name))?.file.path,
      ),
    );
    return {
      versionOf: (node) =>
        settings.pgVersion ??
        nodes.get(node)?.pgVersion ??
        config.pgVersion ??
        versionInFiles(group, node) ??
        NEWEST_VERSION,
      nodeOfHost: (host) =>
        [...nodes].find(([, { hosts }]) => hosts?.some((known) => known.toLowerCase() === host.toLowerCase()))?.[0],
      isAssumedPublished: (schema, table) => assumed.some((isMatch) => isMatch(schema, table)),
      assumesPublished: assumed.length > 0,
      hasOtherConsumer: (name) => namesOtherProduct(name) || external.some((isMatch) => isMatch(name)),
      guessesNew: settings.newFiles === undefined,
      isNew: ({ path }) => (settings.newFiles ?? newest).has(path),
    };
  }
}

function versionInFiles({ runs }: Group, node: string): number | undefined {
  for (const { members, home } of runs.filter((run) => run.node === node)) {
    const supabase = home && /^\s*major_version\s*=\s*(\d+)/m.exec(home.folder.read('../config.toml') ?? '');
    // A dump at the start of a long history says where the database was then, not where it is now.
    const version = supabase
      ? readVersion(supabase[1] ?? '')
      : members.findLast(({ traits, tool }) => traits.dumpedFrom && (!tool || members.length === 1))?.traits.dumpedFrom;
    if (version) return version;
  }
  return undefined;
}

import { basename, dirname, isAbsolute } from 'node:path';
import { ancestry } from '../base/paths';
import { SourceFile, type Span } from '../base/source';
import { Policy, type Settings } from './config/policy';
import { CONFIG_NAME, ConfigError, parseConfig } from './config/schema';
import type { ConfigFile } from './consumers/config-file';
import { Configs, type Declarations } from './consumers/configs';
import { mayDeclareConsumers } from './consumers/recognise';
import { canFollow, CodeScript, prepareFor } from './frontends/code/script';
import { LazyScript } from './frontends/sql';
import { arrange } from './layout/arrange';
import { Files, isSupportFile } from './layout/files';
import type { PlacedFile } from './layout/folders';
import { includeCandidates } from './layout/includes';
import type { Traits } from './layout/traits';
import type { LeftOut, Plan, PlanOptions, Script } from './plan';

/** A plan, and how to judge what it finds. */
export interface PlanWithPolicy extends Plan {
  readonly policy: Policy;
}

interface Layout {
  readonly plans: PlanWithPolicy[];
  readonly configProblems: { path: string; span: Span; message: string }[];
  readonly leftOut: LeftOut[];
  policyOf: (path: string) => Policy;
  /** Where each file's script is held, by path. */
  readonly places: Map<string, ScriptHolder>;
  declarations?: Declarations;
  readonly configPlans: WeakMap<ConfigFile, PlanWithPolicy>;
}

/** Everywhere a file's script is held, so that an edit can swap it without a new layout. */
interface ScriptHolder {
  readonly member: PlacedFile;
  script: Script;
  readonly slots: { list: Script[]; index: number }[];
  /** The plans that run the script. */
  readonly plans: PlanWithPolicy[];
}

/** Says which files run on which node, in what order. It is given their texts and reads nothing itself. */
export class Project {
  readonly files = new Files();
  readonly configs = new Configs();
  #layout: Layout | undefined;
  readonly #unprepared = new Set<string>();

  constructor(
    private settings: Settings,
    private readonly ruleIds: readonly string[],
  ) {}

  configure(settings: Settings): void {
    this.settings = settings;
    this.#layout = undefined;
  }

  /** Says whether anything changed. */
  setFile(path: string, text: string): boolean {
    const file = new SourceFile(path, text);
    if (this.file(path)?.text === file.text) return false;
    const wasConfig = this.configs.file(path) !== undefined;
    const isConfig = this.configs.set(file);
    if (this.#layout && (wasConfig || isConfig)) this.#layout.declarations = undefined;
    if (path !== this.settings.configPath && hasNoPartInLayout(file, isConfig)) {
      if (!this.files.delete(path)) return wasConfig || isConfig;
      this.#layout = undefined;
      return true;
    }
    const isSupport = isSupportFile(path) || path === this.settings.configPath;
    const mayHaveMoved = this.files.set(file, isSupport, this.#layout && settledTraits(this.#layout, path));
    const traits = this.files.sql.get(path)?.traits;
    if (traits?.isCode && !canFollow(path)) this.#unprepared.add(path);
    const place = this.#layout?.places.get(path);
    if (place && traits && !mayHaveMoved) {
      const isInherited = place.member.traits.includes.length > 0;
      place.script = scriptOf(file, isInherited ? place.member : { ...place.member, traits });
      for (const { list, index } of place.slots) list[index] = place.script;
    } else this.#layout = undefined;
    return true;
  }

  /** Loads what the migrations in code need. Undefined if nothing is missing. */
  prepare(): Promise<void> | undefined {
    const waiting = [...this.#unprepared];
    this.#unprepared.clear();
    if (waiting.length === 0) return undefined;
    return Promise.all(waiting.map(prepareFor)).then(() => (this.#layout = undefined));
  }

  deleteFile(path: string): boolean {
    const existed = this.files.delete(path);
    const wasConfig = this.configs.delete(path);
    if (existed) this.#layout = undefined;
    else if (wasConfig && this.#layout) this.#layout.declarations = undefined;
    return existed || wasConfig;
  }

  file(path: string): SourceFile | undefined {
    return this.files.get(path) ?? this.configs.file(path);
  }

  /** The same object until a config or the layout changes. */
  get declarations(): Declarations {
    const layout = this.#current();
    return (layout.declarations ??= this.configs.declarations((path) => layout.policyOf(path).excludes(path)));
  }

  /** A plan without migrations, for what a config declares about a database that the files do not show. */
  planOf(config: ConfigFile): PlanWithPolicy {
    const { configPlans, policyOf } = this.#current();
    const key = config.file.path;
    const policy = policyOf(key);
    const options = { ...policy.optionsFor({ key, runs: [] }), includedScript: () => undefined };
    const plan = configPlans.get(config) ?? { key, histories: [], siblingScripts: [], options, policy };
    configPlans.set(config, plan);
    return plan;
  }

  /** The script of a migration or of a config. */
  scriptOf(path: string): Script | undefined {
    return this.holderOf(path)?.script ?? this.configs.get(path);
  }

  get plans(): readonly PlanWithPolicy[] {
    return this.#current().plans;
  }

  get configProblems(): Layout['configProblems'] {
    return this.#current().configProblems;
  }

  get leftOut(): readonly LeftOut[] {
    return this.#current().leftOut;
  }

  policyOf(path: string): Policy {
    return this.#current().policyOf(path);
  }

  /** A file's script and the plans that run it; undefined for an excluded file. */
  holderOf(path: string): Pick<ScriptHolder, 'script' | 'plans'> | undefined {
    return this.#current().places.get(path);
  }

  #current(): Layout {
    return (this.#layout ??= this.#buildLayout());
  }

  #buildLayout(): Layout {
    const configProblems: Layout['configProblems'] = [];
    const stated = this.#policies(configProblems);
    const policyOf = this.#governor(stated);
    const noteProblem = (path: string, error: unknown): void => this.#noteProblem(configProblems, path, error);
    const { groups, idle, leftOut } = arrange(this.files, { stated, policyOf, noteProblem });
    const layout: Layout = {
      plans: [],
      configProblems,
      leftOut,
      policyOf,
      places: new Map(),
      configPlans: new WeakMap(),
    };
    const includedScript: PlanOptions['includedScript'] = (from, include) =>
      includeCandidates(from.path, include).flatMap((path) => layout.places.get(path)?.script ?? [])[0];
    const scriptLists = new Map<readonly PlacedFile[], Script[]>();
    const scriptsOf = (members: readonly PlacedFile[]): Script[] => {
      const list = scriptLists.get(members) ?? [];
      if (!scriptLists.has(members)) for (const member of members) addToList(layout, member, list);
      scriptLists.set(members, list);
      return list;
    };
    for (const { group, policy } of groups) {
      const histories = group.runs.map(({ node, members, home, otherNodes = new Map<string, string>() }) => ({
        node,
        otherNodes,
        folder: home?.folder.path,
        tool: home?.tool,
        toolFolder: home?.folder,
        scripts: scriptsOf(members),
      }));
      const plan = {
        key: group.key,
        histories,
        siblingScripts: scriptsOf(group.siblingScripts ?? []),
        options: { ...policy.optionsFor(group), includedScript },
        policy,
      };
      layout.plans.push(plan);
      for (const { members } of group.runs) {
        for (const { file } of members) {
          const place = layout.places.get(file.path);
          if (place && place.plans.at(-1) !== plan) place.plans.push(plan);
        }
      }
    }
    scriptsOf(idle);
    for (const { file, includedBy = '' } of idle) {
      const plans = layout.places.get(file.path)?.plans;
      if (plans?.length === 0) plans.push(...(layout.places.get(includedBy)?.plans ?? []));
    }
    return layout;
  }

  #noteProblem(configProblems: Layout['configProblems'], path: string, error: unknown): void {
    const file = this.files.get(path);
    if (!(error instanceof ConfigError) || !file) throw error;
    configProblems.push({ path, span: error.spanIn(file), message: error.message });
  }

  #policies(configProblems: Layout['configProblems']): Map<string, Policy> {
    const { configPath } = this.settings;
    const configs = [...this.files.support.values()].filter(({ path }) =>
      configPath ? path === configPath : basename(path) === CONFIG_NAME,
    );
    const policies = new Map<string, Policy>();
    for (const { path, text } of configs.sort((first, second) => (first.path < second.path ? -1 : 1))) {
      try {
        policies.set(path, new Policy(parseConfig(text, this.ruleIds), path, this.settings));
      } catch (error) {
        this.#noteProblem(configProblems, path, error);
      }
    }
    return policies;
  }

  /** The nearest replint.json governs a file, and the topmost one a buffer that has no path. */
  #governor(policies: Map<string, Policy>): (path: string) => Policy {
    const byFolder = new Map([...policies].map(([path, policy]) => [dirname(path), policy]));
    const none = new Policy({}, undefined, this.settings);
    const [topmost = none] = [...policies]
      .sort(([first], [second]) => first.length - second.length)
      .map(([, policy]) => policy);
    return (path) => {
      if (policies.size === 0 || this.settings.configPath || !isAbsolute(path)) return topmost;
      return byFolder.get(ancestry(dirname(path)).find((folder) => byFolder.has(folder)) ?? '') ?? none;
    };
  }
}

/** Once another migration of a history creates a publication, it moves no file whether this one does. */
function settledTraits({ places }: Layout, path: string): Partial<Traits> {
  const { member, slots = [] } = places.get(path) ?? {};
  if (!member?.tool || member.includedBy !== undefined || member.traits.includes.length > 0) return {};
  const publishes = ({ file, traits }: Script): boolean =>
    traits.createsPublication && file.path !== path && places.get(file.path)?.member.folder === member.folder;
  return slots[0]?.list.some(publishes) ? { createsPublication: true, mayConcernReplication: true } : {};
}

/** One application.properties may hold a connector's settings and Flyway's too. */
function hasNoPartInLayout({ path, text }: SourceFile, isConfig: boolean): boolean {
  if (isConfig) return !/flyway|databaseChangeLog/i.test(text);
  return mayDeclareConsumers(path) && isAbsolute(path) && !isSupportFile(path);
}

function scriptOf(file: SourceFile, member: PlacedFile): Script {
  return new (member.traits.isCode ? CodeScript : LazyScript)(file, member.traits, member);
}

function addToList({ places }: Layout, member: PlacedFile, list: Script[]): void {
  const place: ScriptHolder = places.get(member.file.path) ?? {
    member,
    script: scriptOf(member.file, member),
    slots: [],
    plans: [],
  };
  places.set(member.file.path, place);
  place.slots.push({ list, index: list.push(place.script) - 1 });
}

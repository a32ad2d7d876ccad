import { basename, dirname, isAbsolute } from 'node:path';
import { ancestry } from '../base/paths';
import { SourceFile } from '../base/source';
import { Policy, type Settings } from './config/policy';
import { CONFIG_NAME, parseConfig } from './config/schema';
import { LazyScript } from './frontends/sql';
import { Files, isSupportFile, type SqlFile } from './layout/files';
import { classifyFolders, folderAt, type PlacedFile } from './layout/folders';
import { type Group, groupByConfig, groupByLayout, loneScripts } from './layout/grouping';
import { includeCandidates } from './layout/includes';
import type { LeftOut, Plan, PlanOptions, Script } from './plan';

/** A plan, and how to judge what it finds. */
export interface PlanWithPolicy extends Plan {
  readonly policy: Policy;
}

interface Layout {
  readonly plans: PlanWithPolicy[];
  readonly configProblems: { path: string; message: string }[];
  readonly leftOut: LeftOut[];
  policyOf: (path: string) => Policy;
  /** Where each file's script is held, by path. */
  readonly places: Map<string, ScriptHolder>;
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
  #layout: Layout | undefined;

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
    if (this.files.get(path)?.text === file.text) return false;
    const before = this.files.sql.get(path);
    this.files.set(file, isSupportFile(path) || path === this.settings.configPath);
    const after = this.files.sql.get(path);
    const place = this.#layout?.places.get(path);
    if (place && after && JSON.stringify(before?.traits) === JSON.stringify(after.traits)) {
      place.script = new LazyScript(file, after.traits, place.member);
      for (const { list, index } of place.slots) list[index] = place.script;
    } else this.#layout = undefined;
    return true;
  }

  deleteFile(path: string): boolean {
    const existed = this.files.delete(path);
    if (existed) this.#layout = undefined;
    return existed;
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
    const { files } = this;
    const configProblems: Layout['configProblems'] = [];
    const policies = this.#policies(configProblems);
    const policyOf = this.#governor(policies);
    const layout: Layout = { plans: [], configProblems, leftOut: [], policyOf, places: new Map() };
    const includedScript: PlanOptions['includedScript'] = (from, include) =>
      includeCandidates(from.path, include).flatMap((path) => layout.places.get(path)?.script ?? [])[0];
    const scriptLists = new Map<readonly PlacedFile[], Script[]>();
    const scriptsOf = (members: readonly PlacedFile[]): Script[] => {
      const list = scriptLists.get(members) ?? [];
      if (!scriptLists.has(members)) for (const member of members) addToList(layout, member, list);
      scriptLists.set(members, list);
      return list;
    };
    const add = (group: Group, policy: Policy): void => {
      const histories = group.runs.map(({ node, members, home, otherNodes = new Map<string, string>() }) => ({
        node,
        otherNodes,
        folder: home?.folder.path,
        tool: home?.tool,
        scripts: scriptsOf(members),
      }));
      const plan = {
        key: group.key,
        histories,
        siblingScripts: scriptsOf(group.siblingScripts ?? []),
        options: { ...policy.optionsFor(group, files), includedScript },
        policy,
      };
      layout.plans.push(plan);
      for (const { members } of group.runs) {
        for (const { file } of members) {
          const place = layout.places.get(file.path);
          if (place && place.plans.at(-1) !== plan) place.plans.push(plan);
        }
      }
    };

    const included = [...files.sql.values()].filter(
      ({ file }) => !isAbsolute(file.path) || !policyOf(file.path).excludes(file.path),
    );
    const onDisk = included.filter(({ file }) => isAbsolute(file.path));
    for (const [path, policy] of policies) {
      try {
        const group = groupByConfig(path, policy.config.nodes ?? {}, onDisk, files);
        if (group.runs.length > 0) add(group, policy);
      } catch (error) {
        layout.configProblems.push({ path, message: (error as Error).message });
      }
    }
    const folders = classifyFolders(
      onDisk.filter(({ file }) => !layout.places.has(file.path)),
      files,
    );
    const buffers = included
      .filter(({ file }) => !isAbsolute(file.path))
      .flatMap((buffer) => loneScripts([this.#unplaced(buffer)]));
    for (const group of [...groupByLayout(folders), ...buffers])
      add(group, policyOf(group.runs[0]?.members[0]?.file.path ?? ''));
    for (const { downFiles } of folders) {
      scriptsOf(downFiles);
      layout.leftOut.push(...downFiles.map(({ file }) => ({ path: file.path, reason: 'it undoes a migration' })));
    }
    return layout;
  }

  #unplaced({ file, traits }: SqlFile): PlacedFile {
    return { file, traits, name: '', isDown: false, tool: undefined, folder: folderAt('', [], new Files()) };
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
        configProblems.push({ path, message: (error as Error).message });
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

function addToList({ places }: Layout, member: PlacedFile, list: Script[]): void {
  const place: ScriptHolder = places.get(member.file.path) ?? {
    member,
    script: new LazyScript(member.file, member.traits, member),
    slots: [],
    plans: [],
  };
  places.set(member.file.path, place);
  place.slots.push({ list, index: list.push(place.script) - 1 });
}

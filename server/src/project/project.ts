import { basename, dirname, isAbsolute } from 'node:path';
import { SourceFile } from '../sql/source';
import { CONFIG_NAME, parseConfig } from './config';
import { ancestry, Files, isSupportFile, type SqlFile } from './files';
import { folderAt, type Member, sortIntoFolders } from './folders';
import { type Group, groupByConfig, groupByLayout, loneScripts } from './grouping';
import type { Plan, Script } from './plan';
import { LazyScript } from './script';
import { Policy, type Settings } from './settings';

/** A plan, and how to judge what it finds. */
export interface GovernedPlan extends Plan {
  readonly policy: Policy;
}

interface Layout {
  readonly plans: GovernedPlan[];
  readonly configProblems: { path: string; message: string }[];
  policyOf: (path: string) => Policy;
  /** By path. */
  readonly places: Map<string, Place>;
}

/** Everywhere a file's script is held, so that an edit can swap it without a new layout. */
interface Place {
  readonly member: Member;
  script: Script;
  readonly slots: { list: Script[]; index: number }[];
  /** Those that run it. */
  readonly plans: GovernedPlan[];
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

  get plans(): readonly GovernedPlan[] {
    return this.#current().plans;
  }

  get configProblems(): Layout['configProblems'] {
    return this.#current().configProblems;
  }

  policyOf(path: string): Policy {
    return this.#current().policyOf(path);
  }

  /** Undefined for an excluded file. */
  placeOf(path: string): Pick<Place, 'script' | 'plans'> | undefined {
    return this.#current().places.get(path);
  }

  #current(): Layout {
    return (this.#layout ??= this.#lay());
  }

  #lay(): Layout {
    const { files } = this;
    const configProblems: Layout['configProblems'] = [];
    const policies = this.#policies(configProblems);
    const policyOf = this.#governor(policies);
    const layout: Layout = { plans: [], configProblems, policyOf, places: new Map() };
    const scriptLists = new Map<readonly Member[], Script[]>();
    const scriptsOf = (members: readonly Member[]): Script[] => {
      const list = scriptLists.get(members) ?? [];
      if (!scriptLists.has(members)) for (const member of members) hold(layout, member, list);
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
        neighbours: scriptsOf(group.neighbours ?? []),
        options: policy.optionsFor(group, files),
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
    const folders = sortIntoFolders(
      onDisk.filter(({ file }) => !layout.places.has(file.path)),
      files,
    );
    const buffers = included
      .filter(({ file }) => !isAbsolute(file.path))
      .flatMap((buffer) => loneScripts([this.#unplaced(buffer)]));
    for (const group of [...groupByLayout(folders), ...buffers])
      add(group, policyOf(group.runs[0]?.members[0]?.file.path ?? ''));
    for (const { downFiles } of folders) scriptsOf(downFiles);
    return layout;
  }

  #unplaced({ file, traits }: SqlFile): Member {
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

function hold({ places }: Layout, member: Member, list: Script[]): void {
  const place: Place = places.get(member.file.path) ?? {
    member,
    script: new LazyScript(member.file, member.traits, member),
    slots: [],
    plans: [],
  };
  places.set(member.file.path, place);
  place.slots.push({ list, index: list.push(place.script) - 1 });
}

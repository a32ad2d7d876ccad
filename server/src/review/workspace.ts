import { appendTo } from '../base/collections';
import type { SourceFile } from '../base/source';
import type { Declared } from '../catalog/model/deployment';
import type { Settings } from '../project/config/policy';
import type { ConfigFile } from '../project/consumers/config-file';
import type { Declarations } from '../project/consumers/configs';
import { hasSqlExtension } from '../project/layout/files';
import type { LeftOut, Script } from '../project/plan';
import { type PlanWithPolicy, Project } from '../project/project';
import { byName } from '../project/tools/order';
import { countPublishedTables } from '../replication/published';
import type { Topology } from '../replication/topology';
import { RULE_INFO } from '../rules';
import type { Report, RuleInfo } from '../rules/rule';
import type { Failure, Finding } from './finding';
import { toFindings } from './judge';
import { matchConsumers } from './matching';
import { PlanReviewer } from './plan-reviewer';

export type { Settings };

/** What the files come to. It holds until the workspace next changes. */
export interface Review {
  /** All findings, sorted by file and position. */
  readonly findings: readonly Finding[];
  readonly failures: readonly Failure[];
  /** The failures that are faults in a replint.json. */
  readonly configFailures: readonly Failure[];
  readonly leftOut: readonly LeftOut[];
  /** Reading this replays even the files that have nothing to do with replication. */
  readonly topologies: readonly Topology[];
  /** The topologies of the plans that run this file, or in which this config's consumers are judged. */
  topologiesOf(path: string): Topology[];
  /** The topologies of the plans that run any file that passes. */
  topologiesAmong(isWanted: (path: string) => boolean): Topology[];
  /** How much there was to judge in those plans. */
  coverageOf(isWanted: (path: string) => boolean): { histories: number; publishedTables: number };
  scriptOf(path: string): Script | undefined;
  /** The file as the config of connectors or of an operator's resources, if it is one. */
  configOf(path: string): ConfigFile | undefined;
  /** Applies severities and suppressions to the reports of a rule that does not run on SQL. */
  toFindings(rule: RuleInfo, reports: Iterable<Report>): Finding[];
}

/** Texts and settings go in and findings come out. After an edit it does again only what the edit can change. */
export class Workspace {
  readonly #project: Project;
  readonly #reviewers = new WeakMap<PlanWithPolicy, PlanReviewer>();
  readonly #notText = new Set<string>();
  readonly #edited = new Set<string>();
  #declarations: Declarations | undefined;
  #review: Review | undefined;

  constructor(settings: Settings = {}) {
    this.#project = new Project(settings, [...RULE_INFO.keys()]);
  }

  configure(settings: Settings): void {
    this.#project.configure(settings);
    this.#review = undefined;
  }

  /** For SQL, replint.json and tools' own files alike. A path that is not absolute is a script of its own. */
  setFile(path: string, text: string): void {
    if (text.includes('\0')) {
      this.deleteFile(path);
      this.#notText.add(path);
    } else if (!this.#project.setFile(path, text)) return;
    else this.#notText.delete(path);
    this.#edited.add(path);
    this.#review = undefined;
  }

  /** Migrations in code are followed once this settles. Undefined if there is nothing to wait for. */
  prepare(): Promise<void> | undefined {
    return this.#project.prepare()?.then(() => (this.#review = undefined));
  }

  /** Whether a file holds SQL or is a migration in code, as against one that only tells about those. */
  isReviewed(path: string): boolean {
    return this.#project.files.sql.has(path) || (this.#notText.has(path) && hasSqlExtension(path));
  }

  /** Whether a file declares connectors or an operator's resources. */
  isConsumerConfig(path: string): boolean {
    return this.#project.configs.get(path) !== undefined;
  }

  deleteFile(path: string): void {
    if (this.#project.deleteFile(path) || this.#notText.delete(path)) this.#review = undefined;
  }

  file(path: string): SourceFile | undefined {
    return this.#project.file(path);
  }

  paths(): string[] {
    const { sql, support } = this.#project.files;
    return [...new Set([...sql.keys(), ...support.keys(), ...this.#project.configs.paths(), ...this.#notText])];
  }

  /** The faults in replint.json files, which are known without a review. */
  configFailures(): readonly Failure[] {
    return this.#project.configProblems;
  }

  /** Whether replint.json's `exclude` covers a path. */
  excludes(path: string): boolean {
    return this.#project.policyOf(path).excludes(path);
  }

  review(): Review {
    return (this.#review ??= this.#reviewAnew());
  }

  #reviewAnew(): Review {
    const project = this.#project;
    this.#forgetEdited();
    const configsOf = this.#placeConsumers();
    const allPlans = [...new Set([...project.plans, ...configsOf.keys()])];
    const isJudged = (plan: PlanWithPolicy): boolean =>
      mayHaveFindings(plan) || this.#reviewers.get(plan)?.concernsConfigs === true;
    const verdicts = allPlans.filter(isJudged).map((plan) => this.#reviewerOf(plan).verdict);
    const topologyOf = (plan: PlanWithPolicy): Topology => this.#reviewerOf(plan).topology;
    const plansAmong = (isWanted: (path: string) => boolean): PlanWithPolicy[] =>
      allPlans.filter((plan) =>
        [...plan.histories.map(({ scripts }) => scripts), configsOf.get(plan) ?? []].some((scripts) =>
          scripts.some(({ file }) => isWanted(file.path)),
        ),
      );
    const topologiesOfConfig = (path: string): Topology[] =>
      plansAmong((each) => each === path)
        .map(topologyOf)
        .flatMap((topology) => [topology, ...topology.alternatives])
        .filter(({ deployment }) => deployment.declared.some(({ consumer }) => consumer.file.path === path));
    const configFailures = project.configProblems;
    const notText = [...this.#notText]
      .filter((path) => !this.excludes(path))
      .map((path) => ({
        path,
        message: 'not UTF-8 text: it holds NUL bytes, as binary files and UTF-16 without a byte-order mark do',
      }));
    const pastLimit = project.declarations.configs.flatMap(({ file: { path }, problem }) =>
      problem?.kind === 'past-limit' ? { path, message: problem.reason } : [],
    );
    return {
      findings: inOrder(verdicts.flatMap(({ findings }) => findings)),
      failures: [...configFailures, ...notText, ...pastLimit, ...verdicts.flatMap(({ failures }) => failures)],
      configFailures,
      leftOut: project.leftOut,
      get topologies() {
        return allPlans.map(topologyOf);
      },
      topologiesOf: (path) =>
        project.holderOf(path)?.plans.map(topologyOf) ?? (project.configs.get(path) ? topologiesOfConfig(path) : []),
      topologiesAmong: (isWanted) => plansAmong(isWanted).map(topologyOf),
      coverageOf: (isWanted) => {
        const plans = plansAmong(isWanted);
        const judged = plans.filter((plan) => isJudged(plan) && this.#reviewerOf(plan).hasReplayed).map(topologyOf);
        return {
          histories: plans.reduce((sum, { histories }) => sum + histories.length, 0),
          publishedTables: judged.reduce((sum, topology) => sum + countPublishedTables(topology), 0),
        };
      },
      scriptOf: (path) => project.scriptOf(path),
      configOf: (path) => project.configs.get(path),
      toFindings: (rule, reports) =>
        [...reports].flatMap((report) => toFindings(rule, [report], project.policyOf(report.at.file.path), project)),
    };
  }

  /** Hands each consumer to the plan that it is matched with, or else to its config's own. Gives each plan's configs. */
  #placeConsumers(): Map<PlanWithPolicy, ConfigFile[]> {
    const project = this.#project;
    const { declarations } = project;
    const { configs, consumers, companions } = declarations;
    const matches = matchConsumers(consumers, project.plans, (plan) => this.#reviewerOf(plan).contents);
    const declaredIn = new Map<PlanWithPolicy, Declared[]>();
    const configsOf = new Map<PlanWithPolicy, ConfigFile[]>();
    for (const config of configs) {
      if (config.problem) configsOf.set(project.planOf(config), [config]);
      for (const consumer of config.problem ? [] : config.consumers) {
        const { plan = project.planOf(config), contents, isLooseMatch = false } = matches.get(consumer) ?? {};
        appendTo(declaredIn, plan, {
          consumer,
          node: contents?.node,
          isLooseMatch,
          companions: companions.get(consumer) ?? [],
        });
        if (configsOf.get(plan)?.at(-1) !== config) appendTo(configsOf, plan, config);
      }
    }
    for (const [plan, own] of configsOf)
      this.#reviewerOf(plan).declare(own, declaredIn.get(plan) ?? [], declarations !== this.#declarations);
    for (const plan of project.plans) if (!configsOf.has(plan)) this.#reviewers.get(plan)?.declare([], [], false);
    this.#declarations = declarations;
    return configsOf;
  }

  #forgetEdited(): void {
    const project = this.#project;
    const reviewed = project.plans.filter((plan) => this.#reviewers.has(plan));
    const places = reviewed.length > 0 ? [...this.#edited].flatMap((path) => project.holderOf(path) ?? []) : [];
    const plans = new Set(places.flatMap((place) => place.plans));
    const scripts = new Set(places.map((place) => place.script));
    for (const plan of reviewed) this.#reviewers.get(plan)?.noteEdits(plans.has(plan), scripts);
    this.#edited.clear();
  }

  #reviewerOf(plan: PlanWithPolicy): PlanReviewer {
    let reviewer = this.#reviewers.get(plan);
    if (!reviewer) this.#reviewers.set(plan, (reviewer = new PlanReviewer(plan, this.#project)));
    return reviewer;
  }
}

function mayHaveFindings({ options, histories }: PlanWithPolicy): boolean {
  return (
    options.assumesPublished ||
    histories.some(({ scripts }) => scripts.some(({ traits }) => traits.mayConcernReplication))
  );
}

/** Sorted, and once each: a file may run on two nodes, and a loop runs a statement many times. */
function inOrder(findings: Finding[]): Finding[] {
  const compare = (first: Finding, second: Finding): number =>
    (first.span.file === second.span.file ? 0 : byName(first.span.file.path, second.span.file.path)) ||
    first.span.start - second.span.start ||
    byName(first.rule, second.rule) ||
    byName(first.message, second.message);
  return findings.sort(compare).filter((finding, at) => {
    const previous = findings[at - 1];
    return !previous || compare(previous, finding) !== 0;
  });
}

export function reviewFiles(files: Readonly<Record<string, string>>, settings?: Settings): Review {
  const workspace = new Workspace(settings);
  for (const [path, text] of Object.entries(files)) workspace.setFile(path, text);
  return workspace.review();
}

/** The path under which `reviewText` knows its text. */
export const TEXT_PATH = 'text.sql';

export function reviewText(text: string, settings?: Settings): Review {
  return reviewFiles({ [TEXT_PATH]: text }, settings);
}

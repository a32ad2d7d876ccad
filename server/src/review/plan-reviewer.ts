import type { Declared } from '../catalog/model/deployment';
import { Replay } from '../catalog/replay/replay';
import type { ConfigFile } from '../project/consumers/config-file';
import type { Script } from '../project/plan';
import type { PlanWithPolicy, Project } from '../project/project';
import { contentsOf, type NodeContents } from '../replication/contents';
import { Topology } from '../replication/topology';
import { alternativesAmong } from './alternatives';
import { internalFailure, judge, type PlanResult } from './judge';

/** One plan's replay and findings, which catch up with edits when they are next asked for. */
export class PlanReviewer {
  readonly #replay: Replay;
  /** A further one for each further set of consumers that cannot share a database. */
  readonly #alternatives: Replay[] = [];
  readonly #upToDate = new Set<Replay>();
  #declared: readonly Declared[] = [];
  #configs: readonly ConfigFile[] = [];
  #contents: readonly NodeContents[] | undefined;
  #hasFailed = false;
  #topology: Topology | undefined;
  #verdict: PlanResult | undefined;

  constructor(
    private readonly plan: PlanWithPolicy,
    private readonly project: Project,
  ) {
    this.#replay = new Replay(plan);
  }

  get topology(): Topology {
    if (!this.#topology) {
      const [first = [], ...others] = alternativesAmong(this.#declared);
      this.#alternatives.length = others.length;
      const alternatives = others.map(
        (declared, at) => new Topology(this.#replayed((this.#alternatives[at] ??= new Replay(this.plan)), declared)),
      );
      this.#topology = new Topology(this.#replayed(this.#replay, first), alternatives);
    }
    return this.#topology;
  }

  /** What the migrations alone make. Nothing if they cannot be replayed, which the verdict then reports. */
  get contents(): readonly NodeContents[] {
    if (this.#contents) return this.#contents;
    this.#topology = this.#verdict = undefined;
    try {
      return (this.#contents = contentsOf(this.#replayed(this.#replay, [])));
    } catch {
      this.#hasFailed = true;
      return (this.#contents = []);
    }
  }

  /** Whether a config gives reason to judge the plan, whatever its SQL is about. */
  get concernsConfigs(): boolean {
    return this.#configs.length > 0 || this.#hasFailed;
  }

  /** False after a replay that failed. */
  get hasReplayed(): boolean {
    return this.#topology !== undefined;
  }

  get verdict(): PlanResult {
    try {
      if (this.#verdict) return this.#verdict;
      const own = judge(this.plan, this.topology, this.project);
      const others = this.topology.alternatives.map((topology) => judge(this.plan, topology, this.project));
      const isNew = ({ message }: { message: string }): boolean =>
        own.failures.every((each) => each.message !== message);
      return (this.#verdict = {
        findings: [own, ...others].flatMap(({ findings }) => findings),
        failures: [...own.failures, ...others.flatMap(({ failures }) => failures.filter(isNew))],
      });
    } catch (error) {
      return (this.#verdict = { findings: [], failures: [internalFailure(this.plan, 'the replay', error)] });
    }
  }

  /** Sets the consumers that follow the last migration. `haveChanged` says that some config is not as it was. */
  declare(configs: readonly ConfigFile[], declared: readonly Declared[], haveChanged: boolean): void {
    const former = this.#declared;
    const isSame =
      declared.length === former.length &&
      declared.every(
        ({ consumer, node, isLooseMatch }, at) =>
          consumer === former[at]?.consumer && node === former[at].node && isLooseMatch === former[at].isLooseMatch,
      );
    if (isSame && !(haveChanged && configs.length > 0)) return;
    this.#configs = configs;
    this.#declared = declared;
    this.#topology = this.#verdict = undefined;
  }

  noteEdits(areOwn: boolean, edited: ReadonlySet<Script>): void {
    const areImported = this.#replay.hasAskedSiblings && this.plan.siblingScripts.some((script) => edited.has(script));
    if (areImported) this.#upToDate.clear();
    if (areOwn || areImported || this.#replay.hasEditedInclude)
      this.#topology = this.#verdict = this.#contents = undefined;
  }

  #replayed(replay: Replay, declared: readonly Declared[]): Replay {
    // A replay that throws has stopped part-way.
    replay.update(!this.#upToDate.delete(replay));
    replay.declare(this.#configs, declared);
    this.#upToDate.add(replay);
    return replay;
  }
}

import { Replay } from '../catalog/replay/replay';
import type { Script } from '../project/plan';
import type { PlanWithPolicy, Project } from '../project/project';
import { Topology } from '../replication/topology';
import { internalFailure, judge, type PlanResult } from './judge';

/** One plan's replay and findings, which catch up with edits when they are next asked for. */
export class PlanReviewer {
  readonly #replay: Replay;
  #fromStart = true;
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
      const fromStart = this.#fromStart;
      // A replay that throws has stopped part-way.
      this.#fromStart = true;
      this.#replay.update(fromStart);
      this.#fromStart = false;
      this.#topology = new Topology(this.#replay);
    }
    return this.#topology;
  }

  /** False after a replay that failed. */
  get hasReplayed(): boolean {
    return this.#topology !== undefined;
  }

  get verdict(): PlanResult {
    try {
      return (this.#verdict ??= judge(this.plan, this.topology, this.project));
    } catch (error) {
      return (this.#verdict = { findings: [], failures: [internalFailure(this.plan, 'the replay', error)] });
    }
  }

  noteEdits(areOwn: boolean, edited: ReadonlySet<Script>): void {
    const areImported = this.#replay.hasAskedSiblings && this.plan.siblingScripts.some((script) => edited.has(script));
    this.#fromStart ||= areImported;
    if (areOwn || areImported || this.#replay.hasEditedInclude) this.#topology = this.#verdict = undefined;
  }
}

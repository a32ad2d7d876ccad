import { Replay } from '../catalog/replay';
import type { Script } from '../project/plan';
import type { GovernedPlan, Project } from '../project/project';
import { Topology } from '../replication/topology';
import { internalFailure, judge, type Verdict } from './judge';

/** One plan's replay and findings, which catch up with edits when they are next asked for. */
export class PlanReviewer {
  readonly #replay: Replay;
  #fromStart = true;
  #topology: Topology | undefined;
  #verdict: Verdict | undefined;

  constructor(
    private readonly plan: GovernedPlan,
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

  get verdict(): Verdict {
    try {
      return (this.#verdict ??= judge(this.plan, this.topology, this.project));
    } catch (error) {
      return (this.#verdict = { findings: [], failures: [internalFailure(this.plan, 'the replay', error)] });
    }
  }

  noteEdits(areOwn: boolean, edited: ReadonlySet<Script>): void {
    const areImported = this.#replay.hasAskedNeighbours && this.plan.neighbours.some((script) => edited.has(script));
    this.#fromStart ||= areImported;
    if (areOwn || areImported) this.#topology = this.#verdict = undefined;
  }
}

import { type Extent, Replay } from '../catalog/replay';
import type { Script } from '../project/plan';
import type { GovernedPlan, Project } from '../project/project';
import { Topology } from '../replication/topology';
import { internalFailure, judge, type Verdict } from './judge';

/** A replay that catches up when its result is next asked for. */
class LazyReplay {
  readonly #replay: Replay;
  #fromStart = true;
  #topology: Topology | undefined;

  constructor(plan: GovernedPlan, extent: Extent) {
    this.#replay = new Replay(plan, extent);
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

  /** Undefined if what it skipped may matter. */
  get sufficientTopology(): Topology | undefined {
    const { topology } = this;
    return this.#replay.mayLackDefinitions ? undefined : topology;
  }

  /** Says whether the edits concern it. */
  noteEdits(areOwn: boolean, edited: ReadonlySet<Script>): boolean {
    const { hasAskedNeighbours, plan } = this.#replay;
    const areBorrowed = hasAskedNeighbours && plan.neighbours.some((script) => edited.has(script));
    this.#fromStart ||= areBorrowed;
    if (areOwn || areBorrowed) this.#topology = undefined;
    return areOwn || areBorrowed;
  }
}

/** Findings come from a replay of just what they depend on. The whole one waits until the editor asks about a name. */
export class PlanReviewer {
  readonly #lean: LazyReplay;
  readonly #whole: LazyReplay;
  #verdict: Verdict | undefined;

  constructor(
    private readonly plan: GovernedPlan,
    private readonly project: Project,
  ) {
    this.#lean = new LazyReplay(plan, 'findings');
    this.#whole = new LazyReplay(plan, 'whole');
  }

  get wholeTopology(): Topology {
    return this.#whole.topology;
  }

  get verdict(): Verdict {
    try {
      if (this.#verdict) return this.#verdict;
      return (this.#verdict = judge(this.plan, this.#lean.sufficientTopology ?? this.wholeTopology, this.project));
    } catch (error) {
      return (this.#verdict = { findings: [], failures: [internalFailure(this.plan, 'the replay', error)] });
    }
  }

  noteEdits(areOwn: boolean, edited: ReadonlySet<Script>): void {
    const concerned = [this.#lean, this.#whole].map((replay) => replay.noteEdits(areOwn, edited));
    if (concerned.includes(true)) this.#verdict = undefined;
  }
}

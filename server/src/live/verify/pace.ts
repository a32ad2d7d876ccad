const AIM_MS = 500;
const MOST_GROWTH = 4;

/** How much of a table one query takes on. It adapts, so that no snapshot is held for long however wide the rows are. */
export class Pace {
  constructor(
    public size: number,
    private readonly most: number,
  ) {}

  /** Runs the query for a piece of this size, and learns from how long it takes. */
  async time<Result>(size: number, query: () => Promise<Result>): Promise<Result> {
    const start = performance.now();
    const result = await query();
    const growth = Math.min(MOST_GROWTH, AIM_MS / (performance.now() - start));
    this.size = Math.min(this.most, Math.ceil(size * Math.max(1 / MOST_GROWTH, growth)));
    return result;
  }
}

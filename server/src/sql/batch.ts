import type { Statement } from './command';
import { trimmed } from './groups';
import type { LazyStatement } from './parser';
import type { Subject } from './subject';

/**
 * Statements in a row that a replay runs or skips together: mostly one, but a table's plain definitions, with inserts
 * and grants among them, make one batch. Most are skipped, so those after the first get no object until they are asked for.
 */
export class Batch {
  readonly kind = 'batch';
  #statements: readonly Statement[] | undefined;
  /** The start and end of each statement after the first. */
  #bounds: number[] | undefined;

  constructor(
    readonly first: LazyStatement,
    public subject: Subject | undefined,
  ) {}

  get size(): number {
    return this.#statements?.length ?? 1 + (this.#bounds?.length ?? 0) / 2;
  }

  get statements(): readonly Statement[] {
    if (this.#statements) return this.#statements;
    const statements = [this.first];
    const bounds = this.#bounds ?? [];
    for (let at = 0; at < bounds.length; at += 2)
      statements.push(this.first.sibling(bounds[at] ?? 0, bounds[at + 1] ?? 0));
    this.#bounds = undefined;
    return (this.#statements = trimmed(statements));
  }

  /** Takes in the next statement if it belongs, and says so. */
  takes(start: number, end: number, next: Subject | undefined): boolean {
    const { subject } = this;
    if (!subject || !next || subject.kind === 'routine' || next.kind === 'routine') return false;
    if (subject.kind === 'nothing') this.subject = next;
    else if (next.kind === 'table' && next.name !== subject.name) return false;
    (this.#bounds ??= []).push(start, end);
    return true;
  }
}

import type { Statement } from './command';
import { trimmed } from './groups';
import type { LazyStatement } from './parser';
import type { Subject } from './subject';

const INDEX_NAME = /\b(?:index|constraint)\s+(?:concurrently\s+)?(?:if\s+not\s+exists\s+)?"?([\w$]+)/g;

/**
 * Statements in a row that a replay runs or skips together: mostly one, but a table's plain definitions, with inserts
 * and grants among them, make one batch. Most are skipped, so those after the first get no object until they are asked for.
 */
export class Batch {
  readonly kind = 'batch';
  private members: readonly Statement[] | undefined = undefined;
  private names: readonly string[] | undefined = undefined;

  constructor(
    readonly first: LazyStatement,
    readonly subject: Subject | undefined,
    private readonly end = first.end,
  ) {}

  get hasSeveral(): boolean {
    return this.end > this.first.end;
  }

  /** Those that its text gives to indexes and constraints, in lower case. It parses nothing. */
  get indexNames(): readonly string[] {
    if (this.names) return this.names;
    const text = this.first.textUpTo(this.end).toLowerCase();
    return (this.names = Array.from(text.matchAll(INDEX_NAME), (match) => match[1] ?? ''));
  }

  parse(): void {
    this.statements.forEach(({ command }) => command);
  }

  get statements(): readonly Statement[] {
    if (this.members) return this.members;
    const statements = [this.first];
    for (let last = this.first; last.end < this.end;) statements.push((last = last.following()));
    return (this.members = trimmed(statements));
  }
}

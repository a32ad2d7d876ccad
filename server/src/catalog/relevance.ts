import type { Script } from '../project/plan';
import type { Batch } from '../sql/batch';
import type { Statement } from '../sql/command';
import { appendTo } from '../sql/groups';
import { textOf } from '../sql/source';

// Text with one of these can reach a table whose name it does not spell out.
const REACHES_ANY =
  /\b(?:execute|format|concat|conname|indexname|constraint_name|all\s+tables|in\s+schema|alter\s+index)\b|\|\||u&|\$\{|\{\{|[^:]:['"a-z_]/i;

/**
 * Which definitions a finding can depend on. Most of a history defines tables and functions that no other kind of
 * statement names, and parsing those is most of the work. The set only grows, which is harmless: skipping changes no finding.
 */
export class Relevance {
  readonly #wanted = new Set<string>();
  /** By path, the version that was read last. */
  readonly #seen = new Map<string, Script>();
  /** By name, the routines that nothing has named yet. */
  readonly #routines = new Map<string, Statement[]>();
  /** By name, the first script in which a definition was skipped. */
  readonly #skipped = new Map<string, number>();
  #firstStale = Infinity;

  constructor(private wantsEverything: boolean) {}

  /** Takes in what the scripts name, and gives the first one that skipped a definition which is now wanted. */
  update(scripts: readonly Script[]): number {
    this.#firstStale = Infinity;
    for (const script of scripts) {
      if (this.wantsEverything) break;
      const earlier = this.#seen.get(script.file.path);
      if (earlier === script) continue;
      if (earlier) this.#forgetRoutinesOf(earlier);
      this.#seen.set(script.file.path, script);
      this.#read(script);
    }
    return this.#firstStale;
  }

  skips({ subject }: Batch, scriptIndex: number): boolean {
    if (!subject || subject.kind === 'nothing') return subject !== undefined;
    if (this.wantsEverything || this.#wanted.has(subject.name)) return false;
    if (scriptIndex < (this.#skipped.get(subject.name) ?? Infinity)) this.#skipped.set(subject.name, scriptIndex);
    return true;
  }

  /** A statement keeps its whole file alive, and with it what was worked out for that version. */
  #forgetRoutinesOf({ entries, file }: Script): void {
    for (const entry of entries) {
      if (entry.kind !== 'batch' || entry.subject?.kind !== 'routine') continue;
      const { name } = entry.subject;
      const others = this.#routines.get(name)?.filter(({ span }) => span.file !== file) ?? [];
      if (others.length > 0) this.#routines.set(name, others);
      else this.#routines.delete(name);
    }
  }

  #read({ traits, entries }: Script): void {
    // Where both sides share a file, a repeated CREATE TABLE of any name says which side follows.
    if (traits.createsSubscription && !traits.namesItsNodes && traits.createsPublication) return this.#wantEverything();
    for (const entry of entries) {
      if (entry.kind !== 'batch') continue;
      // Only a batch about a table or about nothing has more than its first statement.
      const { subject, first } = entry;
      if (subject?.kind === 'routine' && !this.#wanted.has(subject.name)) appendTo(this.#routines, subject.name, first);
      else if ((!subject || subject.kind === 'routine') && first.command.kind !== 'other') this.#wantNamesIn(first);
      if (this.wantsEverything) return;
    }
  }

  #wantNamesIn(first: Statement): void {
    const queue = [first];
    for (const { span, command } of queue) {
      const text = textOf(span).toLowerCase();
      const isData =
        command.kind === 'change-rows' || (command.kind === 'create-table' && command.relationKind !== 'table');
      if (command.kind === 'run-results' || (!isData && REACHES_ANY.test(text))) return this.#wantEverything();
      for (const name of (isData ? command.table.name.toLowerCase() : text).match(/\w+/g) ?? []) {
        if (this.#wanted.has(name)) continue;
        this.#wanted.add(name);
        this.#firstStale = Math.min(this.#firstStale, this.#skipped.get(name) ?? Infinity);
        const routines = this.#routines.get(name);
        if (!routines) continue;
        queue.push(...routines);
        this.#routines.delete(name);
      }
    }
  }

  #wantEverything(): void {
    this.wantsEverything = true;
    this.#seen.clear();
    this.#routines.clear();
    if (this.#skipped.size > 0) this.#firstStale = 0;
  }
}

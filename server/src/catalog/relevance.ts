import { cutAhead, type Script } from '../project/plan';
import type { Batch } from '../sql/batch';
import type { Command, Statement } from '../sql/command';
import { appendTo, NONE } from '../sql/groups';
import { joinSpans, type Span, textOf } from '../sql/source';

// Text with one of these can reach a table whose name it does not spell out.
const REACHES_ANY =
  /\b(?:execute|format|concat|conname|indexname|constraint_name|all\s+tables|in\s+schema|alter\s+index)\b|\|\||u&|\$\{|\{\{|(?<!:):['"a-z_]/i;

/**
 * Which definitions a finding can depend on. Most of a history defines tables and functions that no other kind of
 * statement names, and parsing those is most of the work. The set only grows, which is harmless: skipping changes no finding.
 */
export class Relevance {
  /** By name, the update that brought it. */
  readonly #wanted = new Map<string, number>();
  /** By path, the version that was read last. */
  readonly #seen = new Map<string, Script>();
  /** By name, the routines that nothing has named yet. */
  readonly #routines = new Map<string, Statement[]>();
  #updates = 0;

  constructor(private wantsEverything: boolean) {}

  /** Takes in the scripts from `edited` on. Gives the first that skipped a definition which is now wanted, or `edited`. */
  update(scripts: readonly Script[], edited: number): number {
    if (this.wantsEverything) return edited;
    const update = ++this.#updates;
    const { size } = this.#wanted;
    const changed = scripts.slice(edited).filter((script) => this.#seen.get(script.file.path) !== script);
    cutAhead(changed);
    if (changed.every((script) => this.#read(script)) && this.#wanted.size === size) return edited;
    const wasSkipped = ({ subject }: Batch): boolean =>
      subject !== undefined && subject.kind !== 'nothing' && (this.#wanted.get(subject.name) ?? update) === update;
    const stale = scripts
      .slice(0, edited)
      .findIndex(({ entries }) =>
        entries.some((entry) => entry.kind === 'batch' && this.wants(entry) && wasSkipped(entry)),
      );
    return stale < 0 ? edited : stale;
  }

  wants({ subject }: Batch): boolean {
    return !subject || (subject.kind !== 'nothing' && (this.wantsEverything || this.#wanted.has(subject.name)));
  }

  skipsIndex({ entries }: Script, names: ReadonlySet<string>): boolean {
    return entries.some(
      (entry) =>
        entry.kind === 'batch' &&
        entry.subject?.kind === 'table' &&
        !this.wants(entry) &&
        entry.indexNames.some((name) => names.has(name)),
    );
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

  /** Says whether there is still something to skip. */
  #read(script: Script): boolean {
    const { traits, entries, file } = script;
    const earlier = this.#seen.get(file.path);
    if (earlier) this.#forgetRoutinesOf(earlier);
    this.#seen.set(file.path, script);
    // Where several databases share a file, a repeated CREATE TABLE of any name says that the next one follows.
    const wantsItsTables = traits.createsSubscription && !traits.namesItsNodes;
    entries.forEach((entry) => {
      if (entry.kind !== 'batch' || this.wantsEverything) return;
      // Only a batch about a table or about nothing has more than its first statement.
      const { subject, first } = entry;
      if (subject?.kind === 'table' && wantsItsTables) this.#wantNames([subject.name]);
      else if (subject?.kind === 'routine' && !this.#wanted.has(subject.name))
        appendTo(this.#routines, subject.name, first);
      else if ((!subject || subject.kind === 'routine') && first.command.kind !== 'other')
        this.#wantNames(namesIn(first));
    });
    return !this.wantsEverything;
  }

  /** With what their routines name, and so on. Undefined is any name. */
  #wantNames(first: readonly string[] | undefined): void {
    const queue: Statement[] = [];
    for (let names = first; names;) {
      names.forEach((name) => this.#want(name, queue));
      const routine = queue.pop();
      if (!routine) return;
      names = namesIn(routine);
    }
    this.#wantEverything();
  }

  /** Adds the routines of that name to the queue. */
  #want(name: string, queue: Statement[]): void {
    if (this.#wanted.has(name)) return;
    this.#wanted.set(name, this.#updates);
    const routines = this.#routines.get(name);
    if (!routines) return;
    queue.push(...routines);
    this.#routines.delete(name);
  }

  #wantEverything(): void {
    this.wantsEverything = true;
    this.#seen.clear();
    this.#routines.clear();
  }
}

/** Every word by which a statement may name a table or a routine. Undefined if it may reach one without naming it. */
function namesIn(statement: Statement): readonly string[] | undefined {
  const { command } = statement;
  if (command.kind === 'run-results') return undefined;
  if (command.kind === 'change-rows' || (command.kind === 'create-table' && command.relationKind !== 'table'))
    return wordsOf(command.table.name);
  const text = textOf(namingPartOf(command) ?? statement.span);
  return REACHES_ANY.test(text) ? undefined : wordsOf(text);
}

/** Of the commands whose other words name nothing that can be skipped. */
function namingPartOf(command: Command): Span | undefined {
  if (command.kind === 'alter-table')
    return command.actions.every(({ kind }) => kind === 'replica-identity') ? command.table.span : undefined;
  const items = command.kind === 'publication' ? command.items : NONE;
  const first = items[0];
  return first?.kind === 'table' ? joinSpans(first.span, (items.at(-1) ?? first).span) : undefined;
}

function wordsOf(text: string): readonly string[] {
  return text.toLowerCase().match(/\w+/g) ?? NONE;
}

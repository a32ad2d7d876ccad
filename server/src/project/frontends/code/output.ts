import { Fragment, type Piece } from '../../../base/fragment';
import type { SourceFile, Span } from '../../../base/source';
import type { Gap, Statement } from '../../../sql/command';
import { HOLE } from '../../../sql/placeholders';
import { undecidedBranch } from '../../../sql/psql';
import { split, type SplitItem, statementsIn } from '../../../sql/split';
import { unfollowedStatement } from '../../../sql/unfollowed';
import { type Directive, readDirective } from '../../config/directives';
import type { ScriptEntry, Section } from '../../plan';

const SETTLE_BY_SQL = 'Write this change as SQL or as calls of the framework, with names that the file spells out.';

// The same text at the same place is parsed once, however often the history is replayed.
const cuts = new WeakMap<SourceFile, Map<string, SplitItem[]>>();

/** Takes what a migration in code sends, and passes it on as a script's entries. */
export class Output {
  readonly directives: Directive[] = [];
  /** The places in the file that hold SQL as it is sent. */
  readonly sqlPlaces: Span[] = [];
  /** The calls that change rows, or objects that no rule looks at, and for which no SQL was worked out. */
  readonly omissions: Span[] = [];
  /** How many entries have stood for SQL so far. */
  sent = 0;
  #section: Section = { kind: 'section', wrapped: false, isConditional: false, node: undefined };
  readonly #branches: Span[] = [];
  /** How many of the open branches have had an entry. */
  #announced = 0;

  constructor(
    private readonly file: SourceFile,
    readonly add: (entry: ScriptEntry) => void,
  ) {}

  get isInTransaction(): boolean {
    return this.#section.wrapped;
  }

  /** Ends the current transaction, and starts another or none. */
  transaction(wrapped: boolean, traits: Partial<Section> = {}): void {
    this.add((this.#section = { ...this.#section, ...traits, wrapped }));
  }

  open(span: Span): void {
    this.#branches.push(span);
  }

  close(span: Span): void {
    if (this.#announced === this.#branches.length) {
      this.add(undecidedBranch('endif', span));
      this.#announced--;
    }
    this.#branches.pop();
  }

  /** SQL that the file spells out. Statements that are sent as `one` string share a transaction. */
  sql(pieces: readonly Piece[], sending: 'one' | 'each' = 'one'): void {
    const [first, ...rest] = pieces;
    if (!first) return;
    for (const { place, isFilling } of pieces) if (!isFilling) this.sqlPlaces.push(place);
    const items = this.#cut(
      new Fragment([first, ...rest], 'string'),
      pieces.some(({ isFilling }) => isFilling),
    );
    const isImplicit = sending === 'one' && !this.isInTransaction && statementsIn(items).length > 1;
    if (isImplicit) this.transaction(true);
    for (const item of items) {
      if (item.kind === 'statement') this.#run(withoutHoles(item));
      else if (item.kind !== 'comment') this.#run(item);
      else this.directive(readDirective(item.text, item.span));
    }
    if (isImplicit) this.transaction(false);
  }

  /** SQL that a call stands for. Says whether it parses. */
  generated(sql: string, span: Span): boolean {
    const fragment = new Fragment([{ text: `${sql};`, place: span, isFilling: true }], 'generated');
    const statements = statementsIn(this.#cut(fragment, true)).map(withoutHoles);
    const isSound = statements.every(({ command }) => command.kind !== 'unreadable' || command.isTemplate);
    if (isSound) for (const statement of statements) this.#run(statement);
    return isSound;
  }

  connect(database: string, span: Span): void {
    this.#run({
      kind: 'statement',
      span,
      text: `\\connect ${database}`,
      isDynamic: true,
      command: { kind: 'connect', database },
    });
  }

  directive(directive: Directive | undefined): void {
    if (!directive) return;
    this.directives.push(directive);
    this.add({ kind: 'directive', directive });
  }

  gap(span: Span, what: string, tables: Gap['tables'], remedy = SETTLE_BY_SQL): void {
    this.#run(unfollowedStatement(span, { what, remedy, tables }));
  }

  #run(entry: ScriptEntry): void {
    for (const span of this.#branches.slice(this.#announced)) this.add(undecidedBranch('if', span));
    this.#announced = this.#branches.length;
    this.sent++;
    this.add(entry);
  }

  #cut(fragment: Fragment, isDynamic: boolean): SplitItem[] {
    const { file, start } = fragment.whole;
    if (file !== this.file) return split(fragment, { isDynamic });
    const known = cuts.get(file) ?? new Map<string, SplitItem[]>();
    cuts.set(file, known);
    const key = `${start} ${fragment.text}`;
    const items = known.get(key) ?? split(fragment, { isDynamic });
    known.set(key, items);
    return items;
  }
}

/** The replay treats a statement with an unknown name in it as it does dynamic SQL. */
function withoutHoles(statement: Statement): Statement {
  const { span, text } = statement;
  if (!text.includes(HOLE)) return statement;
  return { kind: 'statement', span, text, isDynamic: true, command: { kind: 'dynamic', text: Fragment.ofSpan(span) } };
}

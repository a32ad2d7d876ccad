import type { Edit } from '../../../base/edits';
import { type SourceFile, type Span, textOf, touches } from '../../../base/source';
import type { Statement } from '../../../sql/command';
import { unfollowedStatement } from '../../../sql/unfollowed';
import type { Directive } from '../../config/directives';
import { type DatabaseView, emptyView } from '../../database-view';
import type { Traits } from '../../layout/traits';
import type { CodeFeatures, Script, ScriptEntry } from '../../plan';
import { languageOf } from '../../tools/code/imports';
import type { Placement } from '../sql';
import type * as Engine from './engine';
import type { Output } from './output';

let engine: typeof Engine | undefined;

function engineFor(path: string): typeof Engine | undefined {
  const language = languageOf(path);
  return !language || engine?.isGrammarLoaded(language) ? engine : undefined;
}

export function canFollow(path: string): boolean {
  return engineFor(path) !== undefined;
}

/** Loads what it takes to follow this file, which is its language's grammar above all. */
export async function prepareFor(path: string): Promise<void> {
  engine ??= await import('./engine');
  const language = languageOf(path);
  if (language) await engine.loadGrammar(language);
}

const COMMENTS: [RegExp, (text: string) => string][] = [
  [/\.[cm]?[jt]s$/i, (text) => `// ${text}`],
  [/\.xml$/i, (text) => `<!-- ${text} -->`],
  [/\.(?:py|rb|exs|sh|ya?ml)$/i, (text) => `# ${text}`],
];

/** A migration in code. What it sends may depend on what the database holds, so each replay follows it anew. */
export class CodeScript implements Script, CodeFeatures {
  readonly downStatements: readonly Statement[] = [];
  readonly code: CodeFeatures = this;
  #latest: { entries: ScriptEntry[]; output: Output | undefined } | undefined;

  constructor(
    readonly file: SourceFile,
    readonly traits: Traits,
    private readonly placement: Placement,
  ) {}

  get entries(): readonly ScriptEntry[] {
    return this.#followed().entries;
  }

  get directives(): readonly Directive[] {
    return /replint-/i.test(this.file.text) ? (this.#followed().output?.directives ?? []) : [];
  }

  /** The calls that do more than `entries` show. */
  get omissions(): readonly Span[] {
    return this.#followed().output?.omissions ?? [];
  }

  #followed(): { entries: ScriptEntry[]; output: Output | undefined } {
    if (!this.#latest) this.run(emptyView(), () => undefined);
    return this.#latest ?? { entries: [], output: undefined };
  }

  parse(): void {
    engineFor(this.file.path)?.layoutOf(this.file);
  }

  run(database: DatabaseView, take: (entry: ScriptEntry) => void): void {
    const { file } = this;
    const entries: ScriptEntry[] = [];
    const add = (entry: ScriptEntry): void => {
      entries.push(entry);
      take(entry);
    };
    const output = engineFor(file.path)?.follow(file, this.placement, database, add);
    // The editor may ask before the grammar is in.
    if (!output)
      add(
        unfollowedStatement(file.lineSpan(0), {
          what: 'Replint has not read this file yet',
          remedy: '',
          tables: 'any',
        }),
      );
    this.#latest = { entries, output };
  }

  coveredBy({ span }: Directive): readonly Span[] | undefined {
    return engine?.layoutOf(this.file).comments.find((comment) => comment.span.start === span.start)?.covers;
  }

  commentAbove(offset: number, text: string): Edit | undefined {
    const { file } = this;
    const comment = COMMENTS.find(([extension]) => extension.test(file.path))?.[1](text);
    const opening = engine?.layoutOf(file).literals.find(({ span }) => touches(span, offset))?.opening;
    let { line } = file.positionAt(opening ?? offset);
    const textAt = (at: number): string => file.text.slice(file.lineSpan(at).start, file.lineSpan(at).end);
    while (line > 0 && textAt(line - 1).endsWith('\\')) line--;
    if (line === 0 && /^(?:#!|<\?xml)/.test(textAt(0))) line++;
    const { start } = file.lineSpan(line);
    return comment === undefined
      ? undefined
      : { span: { file, start, end: start }, text: `${/^\s*/.exec(textAt(line))?.[0]}${comment}${file.eol}` };
  }

  fit(edit: Edit): Edit[] | undefined {
    const before = textOf(edit.span);
    // Some drivers refuse a string that holds no statement.
    if (edit.text === '' && /^\s*(?:create|alter|select)\s/i.test(before)) return undefined;
    const addsStatement = /;\s*\S/.test(edit.text);
    // Ecto prepares each string. Elsewhere the statements of one string share a transaction, and may share a line.
    const isRefused =
      addsStatement &&
      (this.file.path.endsWith('.exs') || /\b(?:subscription|concurrently)\b|_slot\b/i.test(edit.text));
    if (isRefused || edit.text.includes('--')) return undefined;
    return engine?.editsInStrings(edit, this.#followed().output?.sqlPlaces ?? [], engine.layoutOf(this.file).literals);
  }
}

import { groupBy } from '../base/collections';
import type { Span } from '../base/source';
import type { Directive } from '../project/config/directives';
import { type Script, statementsOf } from '../project/plan';
import { isSymbol, tokenize } from '../sql/lexer';

interface Silence {
  readonly rule: string;
  readonly start: number;
  readonly end: number;
}

type Stretch = Pick<Span, 'start' | 'end'>;

const silencesOf = new WeakMap<Script, Map<string, Silence[]>>();

/** Whether a `replint-ignore` or `replint-ignore-file` in the script covers a finding that starts here. */
export function isSuppressed(script: Script, rule: string, offset: number): boolean {
  let silences = silencesOf.get(script);
  if (!silences) {
    const all = script.directives.flatMap((directive) => silencesBy(directive, script));
    silences = groupBy(all, (silence) => silence.rule);
    silencesOf.set(script, silences);
  }
  return silences.get(rule)?.some(({ start, end }) => start <= offset && offset <= end) ?? false;
}

function silencesBy(directive: Directive, script: Script): Silence[] {
  if (directive.kind !== 'ignore' && directive.kind !== 'ignore-file') return [];
  const statements = statementsOf(script).map(({ span }) => span);
  const stretches =
    directive.kind === 'ignore'
      ? (script.code?.coveredBy(directive) ?? targetsOf(directive.span, statements))
      : [{ start: 0, end: Infinity }];
  return stretches.flatMap(({ start, end }) => directive.rules.map(({ name }) => ({ rule: name, start, end })));
}

/** The statements on the comment's line, else the one that it stands in or above. */
function targetsOf(comment: Span, statements: readonly Stretch[]): Stretch[] {
  const { file } = comment;
  const line = file.lineSpan(file.positionAt(comment.start).line);
  const holder = statements.find(({ start, end }) => start < comment.start && comment.end <= end);
  const candidates = (holder && statementsInBody(comment, holder)) ?? statements;
  const onLine = candidates.filter(({ start, end }) => start < comment.start && end > line.start);
  return onLine.length > 0 ? onLine : candidates.filter(({ start }) => start >= comment.end).slice(0, 1);
}

/** Where the comment is in the body of a DO block or function: the stretches between the body's semicolons. */
function statementsInBody({ file, start: at }: Span, statement: Stretch): Stretch[] | undefined {
  const body = tokenize(file.text, statement.start, statement.end).find(({ start, end }) => start < at && at < end);
  if (!body) return undefined;
  const stretches: Stretch[] = [];
  let start: number | undefined;
  for (const token of tokenize(file.text, file.text.indexOf('$', body.start + 1) + 1, body.end)) {
    start ??= token.start;
    if (!isSymbol(token, ';')) continue;
    stretches.push({ start, end: token.end });
    start = undefined;
  }
  return stretches;
}

import { isSymbol, tokenize } from '../../../server/src/sql/lexer';

const followed = new Set<string>();

export function noteFollowed(sql: string): void {
  for (const { form } of statementsIn(sql)) followed.add(form);
}

/**
 * The offered statements of a form that this test file has not yet followed to a good end. A file's last test expects
 * this to be empty for all that its rules or verdicts offer, so new advice fails until a test follows it.
 */
export function neverFollowed(offered: readonly { sql?: string }[], forms: ReadonlySet<string> = followed): string[] {
  const statements = offered.flatMap(({ sql }) => statementsIn(sql ?? '')).filter(({ form }) => !forms.has(form));
  return [...new Map(statements.map(({ form, text }) => [form, text])).values()];
}

/** The forms of statements that are followed elsewhere, for `neverFollowed`. */
export function formsOf(steps: readonly { sql?: string }[]): Set<string> {
  return new Set(steps.flatMap(({ sql }) => statementsIn(sql ?? '').map(({ form }) => form)));
}

/**
 * A statement's form is its upper-case words, the server's functions that it calls and the options that it sets, each
 * once. Names, values and whatever else stands in parentheses are no part of it, but the body of a DO block is.
 */
function statementsIn(sql: string): { form: string; text: string }[] {
  const text = `${sql.replace(/^[ \t]*\\.*$/gm, ';')}\n;`;
  const tokens = tokenize(text);
  const statements: { form: string; text: string }[] = [];
  let [words, depth, start] = [new Set<string>(), 0, 0];
  let isInOptions = false;
  for (const [at, token] of tokens.entries()) {
    const spelled = text.slice(token.start, token.end);
    if (isSymbol(token, '(') && depth++ === 0) isInOptions = ['set', 'with'].includes(tokens[at - 1]?.value ?? '');
    else if (isSymbol(token, ')')) depth--;
    else if (token.kind === 'string' && tokens[at - 1]?.value === 'do')
      for (const { form } of statementsIn(token.value)) words.add(`(${form.replace(/^BEGIN /, '')})`);
    else if (token.kind === 'word') {
      const isCall = /^(pg_\w+|setval)$/.test(spelled) && isSymbol(tokens[at + 1], '(');
      const isOption = depth === 1 && isInOptions && isSymbol(tokens[at + 1], '=');
      if (isOption || (depth === 0 && (isCall || /^[A-Z]+$/.test(spelled)))) words.add(spelled);
    } else if (isSymbol(token, ';')) {
      if (words.size > 0) statements.push({ form: [...words].join(' '), text: text.slice(start, token.end).trim() });
      [words, start] = [new Set(), token.end];
    }
  }
  return statements;
}

import { isSymbol, isWord, type Token, tokenize } from './lexer';
import { HOLE } from './placeholders';

const STATEMENT_START =
  /^[\s;]*(?:(?:grant|revoke|create|alter|drop|truncate|comment on|analy[sz]e|vacuum|reindex|cluster|refresh|insert into|update|delete from|select|set|lock|do|call)\s|[^;]*;\s*(?:create|alter|drop)\s)/i;
/** The functions and columns by which the server gives a CREATE statement. */
const DEFINITIONS = new Map([
  ['pg_get_functiondef', 'FUNCTION'],
  ['pg_get_triggerdef', 'TRIGGER'],
  ['pg_get_ruledef', 'RULE'],
  ['pg_get_indexdef', 'INDEX ON'],
  ['indexdef', 'INDEX ON'],
]);
const ENDS_TEXT = ['from', 'into', 'using', 'when', 'else', 'end', 'as', 'loop', 'where', 'union', 'order'];

/**
 * The statements that the string literals of some code begin, with a hole for each part that is filled in:
 * `'DROP TABLE ' || name` gives `DROP TABLE ${?}`. What EXECUTE is handed directly is left out.
 */
export function statementsQuotedIn(code: string): string[] {
  const tokens = tokenize(code);
  const statements: string[] = [];
  for (let at = 0, token; (token = tokens[at]); at++) {
    const object = DEFINITIONS.get(token.value);
    if (token.kind === 'word' && object !== undefined) statements.push(`CREATE ${object} ${HOLE}`);
    if (token.kind !== 'string' || isWord(tokens[at - 1], 'notice', 'warning', 'exception', 'raise')) continue;
    const [text, end] = readConcatenation(tokens, at);
    const isDirect = isWord(tokens[isWord(tokens[at - 2], 'format') ? at - 3 : at - 1], 'execute');
    if (STATEMENT_START.test(text)) statements.push(...(isDirect ? [] : [text]));
    // A clause that is appended to a statement elsewhere.
    else if (/primary\s+key\s*(?:\(|;|$)|replica\s+identity/i.test(text) && isSymbol(tokens[at - 1], '||'))
      statements.push(`ALTER TABLE ${HOLE} ${text}`);
    at = end;
  }
  return statements;
}

/** Gives the text of the `||` chain that starts with this literal, and the index of its last token. */
function readConcatenation(tokens: readonly Token[], first: number): [string, number] {
  let text = '';
  let depth = 0;
  let at = first;
  for (let token; (token = tokens[at]); at++) {
    if (isSymbol(token, '(') || isWord(token, 'case')) depth++;
    else if (depth > 0) depth -= isSymbol(token, ')') || isWord(token, 'end') ? 1 : 0;
    else if ([')', ',', ';'].some((symbol) => isSymbol(token, symbol)) || isWord(token, ...ENDS_TEXT)) break;
    if (depth === 0 && token.kind === 'string') text += token.value.replace(/%(?:\d+\$)?[sIL]/g, () => HOLE);
    else if (!isSymbol(token, '||') && !text.endsWith(HOLE)) text += HOLE;
    if (at === first && !isSymbol(tokens[at + 1], '||')) return [text, at];
  }
  return [text, at - 1];
}

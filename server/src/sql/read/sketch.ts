import { isName, isWord } from '../lexer';
import type { NamePattern, Sketch } from '../sketch';
import { hasPlaceholder } from '../templates';
import type { Tokens } from './tokens';

const MODIFIERS = ['or', 'replace', 'unique', 'unlogged', 'materialized', 'foreign'];
const FILLER = ['concurrently', 'if', 'not', 'exists', 'only'];

export function readSketch(tokens: Tokens): Sketch {
  const { list } = tokens;
  let at = tokens.skipWords(1, ...MODIFIERS);
  // `CREATE ${unlogged} TABLE`
  if (hasPlaceholder(list[at]?.value ?? '') && tokens.isWord(at + 1, 'table', 'index', 'view')) at++;
  const verb = list[0]?.value ?? '';
  const object = list[at]?.value ?? '';
  const first = verb === 'create' && object === 'index' ? tokens.findWord(at, 'on') + 1 : at + 1;
  const [targets, end] = readNames(tokens, first, verb === 'drop');
  const [members] = readNames(tokens, tokens.findWord(end, 'table') + 1, true);
  const words = list.slice(end).flatMap((token) => (isName(token) ? [token.value] : []));
  const strings = list
    .slice(end)
    .filter((token, index) => token.kind === 'string' && isWord(list[end + index - 2], 'publish'));
  return {
    verb,
    object,
    targets,
    members,
    words: [...words, ...strings.flatMap(({ value }) => value.split(/[\s,]+/))],
  };
}

/** Gives the names from this token on, and the index after them. */
function readNames(tokens: Tokens, first: number, isList: boolean): [NamePattern[], number] {
  const names: NamePattern[] = [];
  let at = tokens.skipWords(first, ...FILLER);
  while (isName(tokens.list[at])) {
    const { schema, name } = tokens.qualifiedName(at);
    names.push({ schema, name });
    at = tokens.endOfName(at) + 1;
    if (!isList || !tokens.isSymbol(at, ',')) break;
    at = tokens.skipWords(at + 1, 'table', 'only');
  }
  return [names, at];
}

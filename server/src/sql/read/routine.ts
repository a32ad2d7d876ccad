import type { Block, Command } from '../command';
import { isName } from '../lexer';
import { type Parsers, readBlock, readSqlBody } from './block';
import { Tokens } from './tokens';

// The parser leaves bodies as text, so these two statements are read from their tokens alone.

export function readDo(tokens: Tokens, parsers: Parsers): Command {
  const language = tokens.findWord(1, 'language');
  const body = tokens.find(1, ({ kind }, at) => kind === 'string' && at !== language + 1);
  return { kind: 'do', block: readBody(body, tokens, parsers), text: tokens.list[body]?.value ?? '' };
}

export function readRoutine(tokens: Tokens, parsers: Parsers): Command {
  const nameAt = tokens.findWord(1, 'function', 'procedure') + 1;
  const opening = tokens.endOfName(nameAt) + 1;
  const inputs = tokens
    .items(opening + 1, tokens.closing(opening) - 1)
    .filter(([first]) => !tokens.isWord(first, 'out'));
  const parameters = inputs.map(([start], at) => {
    const first = tokens.skipWords(start, 'in', 'inout', 'variadic');
    const isNamed = isName(tokens.list[first + 1]) && !tokens.isWord(first + 1, 'default', 'precision', 'varying');
    return isNamed ? tokens.name(first).name : `$${at + 1}`;
  });
  const atomic = tokens.findWord(opening, 'atomic');
  const quoted = tokens.findWord(opening, 'as') + 1;
  let body: Block | undefined;
  const read = (): Block | undefined =>
    atomic < tokens.last
      ? readSqlBody(new Tokens(tokens.slice(atomic + 1, tokens.last - 1)), parsers)
      : readBody(quoted, tokens, parsers);
  const text = tokens.list[quoted]?.value ?? '';
  return {
    kind: 'create-routine',
    routine: {
      name: tokens.qualifiedName(nameAt),
      parameters,
      searchPath: readSearchPath(opening, tokens),
      body: () => (body ??= read()),
      text,
      literal: tokens.span(quoted),
      bindsLate: text !== '' && ['plpgsql', 'sql'].includes(languageOf(tokens)),
    },
  };
}

/** ALTER FUNCTION, where it mentions the search path or resets all settings. */
export function readRoutinePath(tokens: Tokens): Command {
  const searchPath = readSearchPath(3, tokens);
  return { kind: 'set-routine-path', routine: tokens.qualifiedName(2), searchPath };
}

function readSearchPath(from: number, tokens: Tokens): string[] | undefined {
  const setting = tokens.find(from, (token) => isName(token) && token.value === 'search_path');
  if (setting > tokens.last || tokens.isWord(setting - 1, 'reset') || tokens.isWord(setting + 2, 'default'))
    return undefined;
  if (tokens.isWord(setting + 1, 'from')) return ['public'];
  const path = [tokens.name(setting + 2).name];
  for (let comma = setting + 3; tokens.isSymbol(comma, ','); comma += 2) path.push(tokens.name(comma + 1).name);
  return path;
}

function readBody(at: number, tokens: Tokens, parsers: Parsers): Block | undefined {
  if (tokens.list[at]?.kind !== 'string') return undefined;
  const body = new Tokens(tokens.literal(at));
  const language = languageOf(tokens);
  if (language === 'sql') return readSqlBody(body, parsers);
  return language === 'plpgsql' ? readBlock(body, parsers) : undefined;
}

function languageOf(tokens: Tokens): string {
  return tokens.list[tokens.findWord(1, 'language') + 1]?.value.toLowerCase() ?? 'plpgsql';
}

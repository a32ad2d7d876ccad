import { dirname, isAbsolute, resolve } from 'node:path';
import { ancestry } from '../../base/paths';
import { endOfLine, isSymbol, tokenize } from '../../sql/lexer';
import { includesIn } from '../../sql/psql';

/** psql's `\i`, or `\ir` where `isRelative`. */
export interface Include {
  readonly path: string;
  readonly isRelative: boolean;
}

/** What a script includes, outside its comments and strings. */
export function includesOf(text: string): Include[] {
  const includes: Include[] = [];
  let at = includesIn(text).length > 0 ? 0 : text.length;
  for (let token; ([token] = tokenize(text, at, text.length, 1)), token;) {
    const isCommand = isSymbol(token, '\\');
    at = isCommand ? endOfLine(text, token.start) : token.end;
    if (isCommand) includes.push(...includesIn(text.slice(token.start, at)));
  }
  return includes.map(({ path, isRelative }) => ({ path, isRelative }));
}

const LEVELS_TO_WORKING_FOLDER = 5;

/**
 * Where the file that `from` includes may be, likeliest first. `\i` starts at psql's working folder, which is taken
 * to be the file's own or one above it. A path such as `/sql/parts/a.sql` exists in a container, so its end counts.
 */
export function includeCandidates(from: string, { path: written, isRelative }: Include): string[] {
  if (!isAbsolute(from)) return [];
  const folder = dirname(from);
  const folders = ancestry(folder).slice(0, LEVELS_TO_WORKING_FOLDER + 1);
  if (!written.startsWith('/')) return (isRelative ? [folder] : folders).map((start) => resolve(start, written));
  const parts = written.split('/').filter(Boolean);
  const ends = parts.flatMap((_, at) =>
    (at === parts.length - 1 ? [folder] : folders).map((start) => resolve(start, ...parts.slice(at))),
  );
  return [resolve(written), ...ends.filter((path) => path !== from)];
}

import { resolve } from 'node:path';
import picomatch from 'picomatch';
import { isInside, pathWithin } from '../../base/paths';

/** The folder or file in which all of a pattern's matches lie. */
export function baseOf(pattern: string, folder: string): string {
  return resolve(folder, picomatch.scan(pattern.replaceAll('\\', '/')).base);
}

/** Matches absolute paths against folders, files and globs that are written relative to a folder. */
export function pathMatcher(patterns: readonly string[], folder: string): (path: string) => boolean {
  const tests = patterns.map((written) => {
    const pattern = written.replaceAll('\\', '/').replace(/\/$/, '');
    // A name such as `db [old]` is a path before it is a glob.
    const literal = resolve(folder, pattern);
    const isMatch = picomatch([pattern, `${pattern}/**`], { dot: true });
    return (path: string) => isInside(literal, path) || isMatch(pathWithin(folder, path));
  });
  return (path) => tests.some((test) => test(path));
}

/** Matches a database object's name, where `*` is any text and letter case counts only in double quotes. */
export function nameMatcher(pattern: string): (name: string) => boolean {
  const isQuoted = /^".*"$/.test(pattern);
  const literal = (isQuoted ? pattern.slice(1, -1).replaceAll('""', '"') : pattern).replace(
    /[\\^$.+()[\]{}|]/g,
    '\\$&',
  );
  const expression = new RegExp(`^${literal.replace(/\*+/g, '.*').replaceAll('?', '.')}$`, isQuoted ? 's' : 'si');
  return (name) => expression.test(name);
}

/** `schema.table`, or a table in any schema. */
export function tableMatcher(pattern: string): (schema: string, table: string) => boolean {
  const [, schema = '*', table = pattern] = /^("(?:[^"]|"")*"|[^."]*)\.(.*)$/s.exec(pattern) ?? [];
  const [isSchema, isTable] = [nameMatcher(schema), nameMatcher(table)];
  return (schemaName, tableName) => isSchema(schemaName) && isTable(tableName);
}

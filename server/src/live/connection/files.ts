import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { invalid, type Keywords } from './target';

export type Environment = Readonly<Partial<Record<string, string>>>;

const isWindows = process.platform === 'win32';

/** The path at which libpq looks for one of the user's files. */
export function userFile(env: Environment, unixName: string, windowsName: string): string {
  return isWindows ? join(env.APPDATA ?? homedir(), 'postgresql', windowsName) : join(env.HOME || homedir(), unixName);
}

function linesOf(path: string): string[] {
  return new TextDecoder().decode(readFileSync(path)).split(/\r?\n/);
}

export function readService(name: string, env: Environment): Keywords {
  const files = [
    env.PGSERVICEFILE ?? userFile(env, '.pg_service.conf', '.pg_service.conf'),
    ...(env.PGSYSCONFDIR ? [join(env.PGSYSCONFDIR, 'pg_service.conf')] : []),
  ];
  for (const file of files.filter((path) => existsSync(path))) {
    const lines = linesOf(file).map((line) => line.trim());
    const start = lines.indexOf(`[${name}]`);
    if (start < 0) continue;
    const keywords: Record<string, string> = {};
    for (const [offset, line] of lines.slice(start + 1).entries()) {
      if (line.startsWith('[')) break;
      if (line === '' || line.startsWith('#')) continue;
      const [, keyword, value = ''] = /^(\w+)=(.*)$/.exec(line) ?? [];
      if (!keyword) throw invalid(`line ${start + offset + 2} of ${file} is not keyword=value`);
      keywords[keyword] ??= value;
    }
    return keywords;
  }
  throw invalid(`service "${name}" is not defined in ${files.join(' or ')}`);
}

const FIELD = String.raw`((?:[^:\\]|\\.)*)`;
const PASSFILE_LINE = new RegExp(String.raw`^(?!#)${FIELD}:${FIELD}:${FIELD}:${FIELD}:((?:[^:\\]|\\.?)*)`);

/** Looks up host, port, database and user in a password file. `problem` says why the file was not read. */
export function readPassfile(path: string, wanted: readonly string[]): { password?: string; problem?: string } {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return {};
  if (!stats.isFile()) return { problem: `${path} is not a plain file` };
  if (!isWindows && stats.mode & 0o077) return { problem: `${path} is ignored until only you may read it (chmod 600)` };
  const unescape = (field = ''): string => field.replace(/\\(.)/g, '$1');
  for (const line of linesOf(path)) {
    const fields = PASSFILE_LINE.exec(line)?.slice(1);
    if (fields && wanted.every((value, index) => fields[index] === '*' || unescape(fields[index]) === value)) {
      return { password: unescape(fields[4]) };
    }
  }
  return {};
}

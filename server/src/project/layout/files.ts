import { basename, dirname, isAbsolute, resolve } from 'node:path';
import { ancestry } from '../../base/paths';
import type { SourceFile } from '../../base/source';
import { CONFIG_NAME } from '../config/schema';
import { MARKER_FILE } from '../tools/tools';
import { type Traits, traitsOf } from './traits';

const SQL_FILE = /\.(?:sql|pgsql|psql)$/i;

export function hasSqlExtension(path: string): boolean {
  return SQL_FILE.test(path);
}

/** replint.json or a tool's own file. */
export function isSupportFile(path: string): boolean {
  if (hasSqlExtension(path) || !isAbsolute(path)) return false;
  const name = basename(path);
  return name === CONFIG_NAME || MARKER_FILE.test(name);
}

export function isProjectFile(path: string): boolean {
  return hasSqlExtension(path) || isSupportFile(path);
}

export interface SqlFile {
  readonly file: SourceFile;
  readonly traits: Traits;
}

/** The texts that a review sees, by path. */
export class Files {
  readonly sql = new Map<string, SqlFile>();
  readonly support = new Map<string, SourceFile>();

  get(path: string): SourceFile | undefined {
    return this.sql.get(path)?.file ?? this.support.get(path);
  }

  set(file: SourceFile, isSupport: boolean): void {
    if (isSupport) this.support.set(file.path, file);
    else this.sql.set(file.path, { file, traits: traitsOf(file.text) });
  }

  delete(path: string): boolean {
    return this.sql.delete(path) || this.support.delete(path);
  }

  /** The texts of the support files of such a name in a folder and above it, nearest first. */
  readUpwards(folder: string, name: RegExp): string[] {
    return [...this.support.values()]
      .filter(({ path }) => name.test(basename(path)) && ancestry(folder).includes(dirname(path)))
      .sort((first, second) => second.path.length - first.path.length)
      .map(({ text }) => text);
  }

  read(folder: string, name: string): string | undefined {
    return this.support.size === 0 ? undefined : this.support.get(resolve(folder, name))?.text;
  }
}

import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { groupBy } from '../../base/collections';
import { ancestry } from '../../base/paths';
import { lastAtOrBefore } from '../../base/search';
import type { SourceFile } from '../../base/source';
import { CONFIG_NAME } from '../config/schema';
import { OWN_FILE } from '../tools';
import { languageOf } from '../tools/code/imports';
import { isCodeMigration, mayBeCodeMigration } from '../tools/code/recognise';
import { MIGRATION_IN_CODE } from '../tools/conventions';
import type { KnownFiles } from '../tools/tools';
import { type Traits, traitsOf, traitsOfCode } from './traits';

const SQL_FILE = /\.(?:sql|pgsql|psql)$/i;
// A changelog may include one of any name.
export const DATA_FILE = /\.(?:xml|ya?ml|json)$/i;

export function hasSqlExtension(path: string): boolean {
  return SQL_FILE.test(path);
}

const withSlashes = (path: string): string => (sep === '/' ? path : path.replaceAll(sep, '/'));

/** Whether a search of a folder picks this file up. */
export function isProjectFile(path: string): boolean {
  if (hasSqlExtension(path) || (isAbsolute(path) && mayBeCodeMigration(path))) return true;
  const name = basename(path);
  return isAbsolute(path) && (name === CONFIG_NAME || MIGRATION_IN_CODE.test(name) || OWN_FILE.test(withSlashes(path)));
}

/** A file that is read for what it tells about the SQL, such as replint.json. Its text may still show it a migration in code. */
export function isSupportFile(path: string): boolean {
  return (
    !hasSqlExtension(path) &&
    isAbsolute(path) &&
    (DATA_FILE.test(path) || languageOf(path) !== undefined || isProjectFile(path))
  );
}

export interface SqlFile {
  readonly file: SourceFile;
  readonly traits: Traits;
  /** The path of a file that runs this one through `\i` or `\ir`. */
  readonly includedBy?: string;
}

type Question = (text: string) => unknown;

/** The texts that a review sees, by path. */
export class Files implements KnownFiles {
  readonly sql = new Map<string, SqlFile>();
  readonly support = new Map<string, SourceFile>();
  readonly #answers = new Map<string, Map<Question, unknown>>();
  #sortedPaths: string[] | undefined;
  #supportByFolder: Map<string, SourceFile[]> | undefined;

  get(path: string): SourceFile | undefined {
    return this.sql.get(path)?.file ?? this.support.get(path);
  }

  /** Says whether the change could move a file to another place in the project. `settled` are traits that cannot. */
  set(file: SourceFile, isSupport: boolean, settled: Partial<Traits> = {}): boolean {
    const { path, text } = file;
    const before = this.sql.get(path);
    const traits = !isSupport ? traitsOf(text) : isCodeMigration(file) ? traitsOfCode(text) : undefined;
    (traits ? this.support : this.sql).delete(path);
    if (traits) this.sql.set(path, { file, traits });
    else this.support.set(path, file);
    const isSame = (first: unknown, second: unknown): boolean => JSON.stringify(first) === JSON.stringify(second);
    const staysInPlace =
      before !== undefined &&
      isSame({ ...before.traits, ...settled }, traits && { ...traits, ...settled }) &&
      [...(this.#answers.get(path) ?? [])].every(([question, answer]) => isSame(question(text), answer));
    if (!staysInPlace) this.#forget(path);
    return !staysInPlace;
  }

  delete(path: string): boolean {
    this.#forget(path);
    return this.sql.delete(path) || this.support.delete(path);
  }

  below(folder: string): string[] {
    const paths = (this.#sortedPaths ??= [...this.sql.keys(), ...this.support.keys()].sort());
    const prefix = join(folder, sep);
    const start = lastAtOrBefore(paths.length, (index) => paths[index] ?? '', prefix);
    let end = start + 1;
    while (paths[end]?.startsWith(prefix)) end++;
    return paths.slice(start, end).filter((path) => path.startsWith(prefix));
  }

  ownFiles(pattern: RegExp): SourceFile[] {
    const inCode = [...this.sql.values()].filter(({ traits }) => traits.isCode).map(({ file }) => file);
    const found = [...this.support.values(), ...inCode].filter(({ path }) => pattern.test(withSlashes(path)));
    return found.sort((first, second) => (first.path < second.path ? -1 : 1));
  }

  upwards(folder: string, name: RegExp): SourceFile[] {
    const byFolder = (this.#supportByFolder ??= groupBy(this.support.values(), ({ path }) => dirname(path)));
    if (byFolder.size === 0) return [];
    return ancestry(folder).flatMap(
      (each) => byFolder.get(each)?.filter(({ path }) => name.test(basename(path))) ?? [],
    );
  }

  ask<Answer>(path: string, question: (text: string) => Answer): Answer | undefined {
    const file = this.get(path);
    if (!file) return undefined;
    const answers = this.#answers.get(path) ?? new Map<Question, unknown>();
    this.#answers.set(path, answers);
    if (!answers.has(question)) answers.set(question, question(file.text));
    return answers.get(question) as Answer;
  }

  #forget(path: string): void {
    this.#answers.delete(path);
    this.#sortedPaths = this.#supportByFolder = undefined;
  }
}

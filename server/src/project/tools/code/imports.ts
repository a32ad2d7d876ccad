// Where a migration in code finds the project's other code.
import { dirname, extname, join, resolve } from 'node:path';
import { ancestry } from '../../../base/paths';
import type { SourceFile } from '../../../base/source';
import type { KnownFiles } from '../tools';

export type Language = 'typescript' | 'python' | 'ruby' | 'elixir' | 'shell';

const LANGUAGES = new Map<string, Language>([
  ...['.js', '.cjs', '.mjs', '.ts', '.cts', '.mts'].map((extension) => [extension, 'typescript'] as const),
  ['.py', 'python'],
  ['.rb', 'ruby'],
  ['.ex', 'elixir'],
  ['.exs', 'elixir'],
  ['.sh', 'shell'],
]);
const LEVELS_TO_PROJECT = 6;
const LIBRARIES = /^(?:django|sqlalchemy|sqlmodel|alembic|typing|datetime|os|uuid|json|re|collections|__future__)\b/;

export function languageOf(path: string): Language | undefined {
  return LANGUAGES.get(extname(path).toLowerCase());
}

/** The files that a module's name may stand for, likeliest first. */
export function importCandidates(module: string, from: string): string[] {
  const folder = dirname(from);
  const above = ancestry(folder).slice(0, LEVELS_TO_PROJECT + 1);
  if (languageOf(from) === 'python') {
    if (LIBRARIES.test(module)) return [];
    const dots = /^\.*/.exec(module)?.[0].length ?? 0;
    const starts = dots > 0 ? above.slice(dots - 1, dots) : above;
    return starts
      .map((start) => join(start, ...module.slice(dots).split('.')))
      .flatMap((path) => [`${path}.py`, join(path, '__init__.py')]);
  }
  // `@/x`, `~/x`, `@app/x` and `src/x` are the usual aliases of a project's own root.
  const aliased = /^(?:[@~](?:app|server|src)?\/|(?=src\/))(.+)/.exec(module)?.[1];
  const paths = module.startsWith('.')
    ? [resolve(folder, module)]
    : aliased
      ? above.map((start) => join(start, aliased))
      : [];
  return paths.flatMap((path) => {
    const stem = path.replace(/\.[cm]?js$/, '');
    return [
      ...(languageOf(path) ? [path] : []),
      ...['.ts', '.js', '.cjs', '.mjs', '/index.ts', '/index.js'].map((ending) => join(stem + ending)),
    ];
  });
}

/** The modules that a file imports, each as its candidates. */
export function importsOf({ path, text }: SourceFile): string[][] {
  const language = languageOf(path);
  const modules =
    language === 'typescript'
      ? [...text.matchAll(/\b(?:from\s*|require\(\s*)['"]([.@~s][^'"\n]*)['"]/g)].map(([, module = '']) => module)
      : language === 'python'
        ? [...text.matchAll(/^[ \t]*(?:import ([\w.]+)|from ([\w.]+) import (\w*))/gm)].flatMap(
            ([, whole, from = '', name = '']) =>
              whole === undefined ? [from, from.endsWith('.') ? from + name : `${from}.${name}`] : [whole],
          )
        : [];
  return modules.map((module) => importCandidates(module, path)).filter((candidates) => candidates.length > 0);
}

/** The folders in which a Rails or an Ecto application keeps code that its migrations may call. */
export function helperFoldersOf(migration: string): string[] {
  const root = /^(.*)[\\/](?:db|priv)[\\/]/.exec(migration)?.[1];
  const names = languageOf(migration) === 'ruby' ? ['lib', 'config/initializers', 'db'] : ['lib', 'priv'];
  return root === undefined ? [] : names.map((name) => join(root, name));
}

export function isHelper(path: string, text: string): boolean {
  return path.endsWith('.rb')
    ? /Migration|ConnectionAdapters|\bexecute\b|\b(?:CREATE|ALTER) [A-Z]/.test(text)
    : /Ecto\.Migration\b/.test(text);
}

export function helperFilesOf(migration: string, files: KnownFiles): SourceFile[] {
  return helperFoldersOf(migration)
    .flatMap((folder) => files.below(folder))
    .filter((path) => languageOf(path) === languageOf(migration) && !/[\\/]\d+_[^\\/]*$/.test(path))
    .flatMap((path) => files.get(path) ?? []);
}

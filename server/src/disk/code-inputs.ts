import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ancestry } from '../base/paths';
import { SourceFile } from '../base/source';
import { helperFoldersOf, importsOf, isHelper, languageOf } from '../project/tools/code/imports';
import { isCodeMigration, isDjango } from '../project/tools/code/recognise';
import { readText } from './read';

// A migration's helper, that helper's own, and the module behind an index of exports.
const IMPORT_DEPTH = 3;
const LEVELS_TO_PROJECT = 5;

/**
 * What the migrations in code among these files need beside them: the project's code that they call, its settings, and
 * the rest of a history that spans folders. `walk` lists a folder's files to a depth.
 */
export function codeInputs(paths: readonly string[], walk: (folder: string, depth: number) => string[]): string[] {
  const migrations = paths.filter(languageOf).flatMap(readIfThere).filter(isCodeMigration);
  const byFolder = new Map(migrations.map((file) => [dirname(file.path), file]));
  const known = new Set(paths);
  const others = [...new Set([...byFolder.values()].flatMap((file) => around(file, walk)))].filter(
    (path) => !known.has(path),
  );
  const found = new Set(others);
  const lookedUp = new Map<string, string | undefined>();
  let level = [...migrations, ...others.filter((path) => /\.(?:py|[cm]?[jt]s)$/.test(path)).flatMap(readIfThere)];
  for (let depth = 0; depth < IMPORT_DEPTH; depth++) {
    const imported = level.flatMap(importsOf).flatMap((candidates) => {
      const [key = ''] = candidates;
      if (!lookedUp.has(key)) lookedUp.set(key, candidates.find(isFile));
      return lookedUp.get(key) ?? [];
    });
    const fresh = [...new Set(imported)].filter((path) => !found.has(path));
    for (const path of fresh) found.add(path);
    level = fresh.flatMap(readIfThere);
  }
  return [...found];
}

function around({ path, text }: SourceFile, walk: (folder: string, depth: number) => string[]): string[] {
  const folder = dirname(path);
  const above = ancestry(folder).slice(0, LEVELS_TO_PROJECT + 1);
  const nearest = (name: string): string[] =>
    above
      .map((each) => join(each, name))
      .filter(isFile)
      .slice(0, 1);
  const sqlBeside = walk(dirname(folder), 2).filter(
    (each) => /sql$/i.test(each) && dirname(each) !== dirname(folder) && text.includes('sql'),
  );
  switch (languageOf(path)) {
    case 'ruby':
      return [
        ...helpersIn(path, /\.rb$/),
        ...walk(dirname(folder), 2).filter((each) => /[\\/](?:post_)?migrate[\\/]/.test(each)),
        ...sqlBeside,
      ];
    case 'elixir':
      return [...helpersIn(path, /\.exs?$/), ...nearest('config/config.exs'), ...sqlBeside];
    case 'python': {
      if (!isDjango(text)) return nearest('env.py');
      const [root = dirname(dirname(folder))] = nearest('manage.py').map(dirname);
      const migrations = [
        path,
        ...walk(root, LEVELS_TO_PROJECT).filter((each) => /[\\/]migrations[\\/][^\\/]*\.py$/.test(each)),
      ];
      return [...migrations, ...[...new Set(migrations.map((each) => join(each, '../../apps.py')))].filter(isFile)];
    }
    default:
      return walk(folder, 2).filter((each) => /sql$/i.test(each));
  }
}

function helpersIn(migration: string, extension: RegExp): string[] {
  return helperFoldersOf(migration)
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name)))
    .filter((path) => extension.test(path) && !/[\\/]\d+_[^\\/]*$/.test(path))
    .flatMap(readIfThere)
    .filter(({ path, text }) => isHelper(path, text))
    .map(({ path }) => path);
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

/** The review reports a file that it needs and cannot read. */
function readIfThere(path: string): SourceFile[] {
  try {
    return [new SourceFile(path, readText(path))];
  } catch {
    return [];
  }
}

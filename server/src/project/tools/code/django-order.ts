import { basename, dirname, join, resolve } from 'node:path';
import { groupBy } from '../../../base/collections';
import type { Folder, KnownFiles, Selection } from '../tools';
import { parentsFirst } from './graph';

/** Each is a list of `app.migration`. */
type Links = Record<'dependencies' | 'run_before' | 'replaces', string[]>;

function linksIn(text: string): Links {
  const pairs = (name: string): string[] => {
    const value =
      new RegExp(`^\\s+${name}\\s*(?::[^=\\n]*)?=\\s*(\\[[^\\]]*\\]|\\((?:[^()]|\\([^()]*\\))*\\))`, 'm').exec(
        text,
      )?.[1] ?? '';
    return [...value.replace(/#.*/g, '').matchAll(/['"]([^'"]+)['"]\s*,\s*['"]([^'"]+)['"]/g)].map(
      ([, app, migration]) => `${app}.${migration}`,
    );
  };
  return { dependencies: pairs('dependencies'), run_before: pairs('run_before'), replaces: pairs('replaces') };
}

/** The label in the app's apps.py, or else the name of its folder. */
export function appLabelOf(migration: string, files: KnownFiles): string {
  const app = dirname(dirname(migration));
  return /^\s+label\s*=\s*['"](\w+)['"]/m.exec(files.get(join(app, 'apps.py'))?.text ?? '')?.[1] ?? basename(app);
}

export function migrationIdOf(path: string, files: KnownFiles): string {
  return `${appLabelOf(path, files)}.${basename(path, '.py')}`;
}

export function selectMigrations({ path, files }: Folder, names: readonly string[]): Selection {
  const all = names
    .filter((name) => name.endsWith('.py'))
    .map((name) => ({
      name,
      id: migrationIdOf(resolve(path, name), files),
      ...linksIn(''),
      ...files.ask(resolve(path, name), linksIn),
    }));
  type Item = (typeof all)[number];
  // A new database runs a squashed migration in place of those that it replaces.
  const squashes = new Map(
    all.flatMap((item) => item.replaces.filter((id) => id !== item.id).map((id) => [id, item] as const)),
  );
  const runs = all.filter(({ id }) => !squashes.has(id));
  const byId = new Map([...runs.map((item) => [item.id, item] as const), ...squashes]);
  const byApp = groupBy(runs, ({ id }) => id.replace(/\..*/, ''));
  const find = (id: string): Item | undefined => {
    const [app = '', name] = id.split('.');
    return name === '__first__' ? byApp.get(app)?.[0] : name === '__latest__' ? byApp.get(app)?.at(-1) : byId.get(id);
  };
  const earlier = groupBy(
    runs.flatMap((item) => item.run_before.map((id) => ({ item, later: find(id) }))),
    ({ later }) => later,
  );
  const parentsOf = (item: Item): (Item | undefined)[] =>
    [
      // An app that is out of sight, such as Django's own `auth`, holds nothing back.
      ...item.dependencies.filter((id) => byApp.has(id.replace(/\..*/, ''))).map(find),
      ...(earlier.get(item) ?? []).map((each) => each.item),
    ].filter((parent) => parent !== item);
  const unused = all.flatMap(({ id, name }) =>
    squashes.has(id) ? [[name, `${squashes.get(id)?.name} replaces it`] as const] : [],
  );
  return { runs: parentsFirst(runs, parentsOf).map(({ name }) => name), unused: new Map(unused) };
}

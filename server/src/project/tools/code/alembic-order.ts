import { resolve } from 'node:path';
import type { Folder, Selection } from '../tools';
import { parentsFirst } from './graph';

interface Revision {
  readonly id: string | undefined;
  readonly parents: readonly string[];
  readonly dependencies: readonly string[];
}

export function revisionIn(text: string): Revision {
  const strings = (name: string): string[] => {
    const value = new RegExp(`^${name}\\b[^=\\n]*=\\s*(\\([^)]*\\)|\\[[^\\]]*\\]|[^#\\n]*)`, 'm').exec(text)?.[1] ?? '';
    return [...value.replace(/#.*/g, '').matchAll(/['"]([^'"]+)['"]/g)].map(([, id = '']) => id);
  };
  return { id: strings('revision')[0], parents: strings('down_revision'), dependencies: strings('depends_on') };
}

export function selectRevisions({ path, files }: Folder, names: readonly string[]): Selection {
  const revisions = new Map(
    names.filter((name) => name.endsWith('.py')).map((name) => [name, files.ask(resolve(path, name), revisionIn)]),
  );
  const byId = new Map([...revisions].map(([name, revision]) => [revision?.id, name]));
  const parentsOf = (name: string): (string | undefined)[] => {
    const { parents = [], dependencies = [] } = revisions.get(name) ?? {};
    return [...parents.map((id) => byId.get(id)), ...dependencies.flatMap((id) => byId.get(id) ?? [])];
  };
  return { runs: parentsFirst([...revisions.keys()], parentsOf) };
}

/** The revisions that no other follows. */
export function headsOf(texts: readonly string[]): string[] {
  const revisions = texts.map(revisionIn);
  const followed = new Set(revisions.flatMap(({ parents }) => parents));
  return revisions.flatMap(({ id }) => (id === undefined || followed.has(id) ? [] : id));
}

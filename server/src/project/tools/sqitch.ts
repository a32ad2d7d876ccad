import { basename, dirname, join, resolve } from 'node:path';
import { pathWithin } from '../../base/paths';
import { rewritten } from './conventions';
import { asText } from './order';
import type { Folder, Selection, Tool } from './tools';

const PLAN = /\/(?:sqitch|[^/]*\.sqitch|pg)\.plan/;
const PLAN_NAME = /\.plan$/;
const FOLDERS = ['deploy', 'revert', 'verify'];

/** Sqitch runs each script through psql, in the order of its plan. */
export const SQITCH: Tool = {
  name: 'Sqitch',
  ownFiles: PLAN,
  referencesIn: ({ path }) => (PLAN_NAME.test(path) ? [[join(dirname(path), 'deploy')]] : []),
  gather: ({ paths, files }) => {
    const plans = files.ownFiles(PLAN_NAME);
    const candidates = new Set(plans.length > 0 ? paths : []);
    return plans
      .map(({ path: index }) => {
        const path = dirname(index);
        const scripts = FOLDERS.flatMap((name) => files.below(join(path, name)));
        return { path, index, paths: scripts.filter((each) => candidates.has(each)) };
      })
      .filter((gathering) => gathering.paths.length > 0);
  },
  runs: /^deploy\//,
  order: asText,
  select,
  writing: {
    isListed: () => true,
    companions: ({ path }, draft) => {
      const { folder, now } = draft;
      const name = pathWithin(join(folder.path, 'deploy'), path);
      const planned = `${name.replace(/\.sql$/, '')} ${now.toISOString().slice(0, 19)}Z Replint <replint@localhost>`;
      return [
        { path: resolve(folder.path, 'revert', name), text: '-- This change is not undone.\n' },
        { path: resolve(folder.path, 'verify', name), text: '-- This change is not verified.\n' },
        ...rewritten(draft, folder.index ?? '', (plan) => `${plan.trimEnd()}\n${planned}\n`),
      ];
    },
  },
};

function select({ names, index = '', files }: Folder): Selection {
  const known = new Set(names);
  // A reworked change is in the plan again, and its earlier script is named after one of the tags in between.
  const lines = [...(files.get(index)?.text ?? '').matchAll(/^[ \t]*\+?[ \t]*([^\s%#+-][^\s[]*)/gm)].map(
    ([, name = '']) => name,
  );
  const lastPlaces = new Map(lines.map((name, at) => [name, at]));
  const runs = lines.flatMap((name, at) => {
    if (name.startsWith('@')) return [];
    if (lastPlaces.get(name) === at) return `deploy/${name}.sql`;
    const tags = lines.slice(at, lines.indexOf(name, at + 1)).filter((each) => each.startsWith('@'));
    return tags.map((tag) => `deploy/${name}${tag}.sql`).findLast((script) => known.has(script)) ?? [];
  });
  const verifying = names.filter((name) => name.startsWith('verify/'));
  return { runs, listedBy: basename(index), unused: new Map(verifying.map((name) => [name, 'it verifies a change'])) };
}

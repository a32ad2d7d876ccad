import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'vitest';
import { loadPaths } from '../../server/src/disk/load';
import { type Review, Workspace } from '../../server/src/review/workspace';

const FOLDER = join(import.meta.dirname, '..', 'projects');

/** One folder of test/projects. Its README explains the labels. */
export interface ProjectCase {
  name: string;
  folder: string;
  rules: string[];
  at: string | undefined;
}

export function projectCases(group: string): ProjectCase[] {
  return readdirSync(join(FOLDER, group)).map((name) => {
    const folder = join(FOLDER, group, name);
    const label = (key: string) =>
      new RegExp(`^${key}: (.*)$`, 'm').exec(readFileSync(join(folder, 'EXPECT'), 'utf8'))?.[1];
    const rules = label('rules')!
      .split(/[\s,]+/)
      .filter((rule) => rule !== 'none');
    return { name, folder, rules, at: label('at') };
  });
}

/** Reviews these paths within a folder, and all that they need. */
export function reviewOnDisk(folder: string, ...paths: string[]): Review {
  const workspace = new Workspace();
  const { failures } = loadPaths(
    workspace,
    (paths.length > 0 ? paths : ['.']).map((path) => resolve(folder, path)),
  );
  const review = workspace.review();
  expect([...failures, ...review.failures]).toEqual([]);
  return review;
}

export function expectLabels({ folder, rules, at }: ProjectCase, { findings }: Review): void {
  const problems = findings.filter(({ severity }) => severity !== 'info');
  expect([...new Set(problems.map(({ rule }) => rule))].sort()).toEqual(rules.toSorted());
  const places = problems.filter(({ rule }) => rule === rules[0]).map(({ span }) => span.file.path);
  if (at !== undefined) expect(places).toContain(join(folder, at));
}

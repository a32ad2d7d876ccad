import { readFileSync } from 'node:fs';
import { test } from 'vitest';
import { findFiles } from '../../../server/src/disk/discover';
import { reviewFiles } from '../../../server/src/review/workspace';
import { checkFixes } from '../../support/fix-checks';
import { expectLabels, projectCases, reviewOnDisk } from '../../support/projects';

test.for(projectCases('consumers'))('$name', (project) => {
  const review = reviewOnDisk(project.folder);
  expectLabels(project, review);

  const { paths, configs } = findFiles(project.folder);
  const asOnWindows = (path: string) => readFileSync(path, 'utf8').replace(/\r?\n/g, '\r\n');
  const all = [...paths, ...configs].reverse();
  expectLabels(project, reviewFiles(Object.fromEntries(all.map((path) => [path, `\uFEFF${asOnWindows(path)}`]))));
  checkFixes(Object.fromEntries(all.map((path) => [path, asOnWindows(path)])));
});

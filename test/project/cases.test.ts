import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findFiles } from '../../server/src/disk/discover';
import { decodeText } from '../../server/src/disk/read';
import { reviewFiles } from '../../server/src/review/workspace';
import { expectLabels, projectCases, reviewOnDisk } from '../support/projects';

test.for(projectCases('layouts'))('$name', (project) => {
  const review = reviewOnDisk(project.folder);
  expectLabels(project, review);

  const asOnWindows = (path: string) =>
    `\uFEFF${decodeText(readFileSync(path)).replace('\uFEFF', '').replace(/\r?\n/g, '\r\n')}`;
  const paths = findFiles(project.folder).paths.reverse();
  expectLabels(project, reviewFiles(Object.fromEntries(paths.map((path) => [path, asOnWindows(path)]))));

  // A file that is named alone brings in the rest of its history.
  for (const path of paths.filter((each) => each.endsWith('.sql'))) {
    const rulesOf = ({ findings }: typeof review) =>
      findings.filter(({ span }) => span.file.path === path).map(({ rule }) => rule);
    expect(rulesOf(reviewOnDisk(project.folder, path)), path).toEqual(rulesOf(review));
  }
});

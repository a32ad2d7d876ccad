import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { loadPaths } from '../../../server/src/disk/load';
import { reviewFiles, Workspace } from '../../../server/src/review/workspace';
import { expectLabels, projectCases, reviewOnDisk } from '../../support/projects';
import './support';

test.for(projectCases('code'))('$name', (project) => {
  const review = reviewOnDisk(project.folder);
  expectLabels(project, review);

  const workspace = new Workspace();
  loadPaths(workspace, [project.folder]);
  const paths = workspace.paths().reverse();
  const asOnWindows = (path: string) => `\uFEFF${readFileSync(path, 'utf8').replace(/\r?\n/g, '\r\n')}`;
  expectLabels(project, reviewFiles(Object.fromEntries(paths.map((path) => [path, asOnWindows(path)]))));

  // A file that is named alone brings in the rest of its history.
  for (const path of paths.filter((each) => workspace.isReviewed(each))) {
    const rulesOf = ({ findings }: typeof review) =>
      findings.filter(({ span }) => span.file.path === path).map(({ rule }) => rule);
    expect(rulesOf(reviewOnDisk(project.folder, path)), path).toEqual(rulesOf(review));
  }
});

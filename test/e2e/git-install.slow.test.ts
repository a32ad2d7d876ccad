import { cpSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { test } from 'vitest';
import { expectMainJob, home, install, run } from './installing';

// npm installs all the development tools before it builds, which takes long with a cold cache.
test('a git URL runs outside the checkout', async () => {
  // A repository of its own has the files as they are now, committed or not.
  const repository = join(home, 'repository');
  const unwanted = new Set(['.git', 'node_modules', 'dist', 'test-output']);
  cpSync('.', repository, { recursive: true, filter: (path) => !unwanted.has(basename(path)) });
  run(repository, 'git', 'init');
  run(repository, 'git', 'add', '.');
  run(repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Copy');
  await expectMainJob(install('from-git', `git+${pathToFileURL(repository).href}`));
});

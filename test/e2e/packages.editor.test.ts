import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { EditorServer, packagedExtension } from '../support/editor-server';
import { expectMainJob, home, install, run } from './installing';

test('the tarball from npm pack runs outside the checkout', async () => {
  const tarball = run('.', 'npm', 'pack', '--silent', '--pack-destination', home).trim();
  await expectMainJob(install('from-tarball', join(home, tarball)));
  expect(existsSync(join(home, 'from-tarball/node_modules/replint/CHANGELOG.md'))).toBe(true);
});

test('the .vsix is small, has every file that its manifest names, and runs outside the checkout', async () => {
  expect(statSync(packagedExtension()).size).toBeLessThan(8_000_000);
  const { extensions } = new EditorServer(home);
  const installed = join(
    extensions,
    readdirSync(extensions).find((name) => name.startsWith('replint.'))!,
  );
  const named = readFileSync(join(installed, 'package.json'), 'utf8').match(
    /(?<=")(?:\.\/)?(?:dist|media|schemas|syntaxes)\/[^"]+/g,
  );
  expect(named?.filter((path) => !existsSync(join(installed, path)))).toEqual([]);
  await expectMainJob(join(installed, 'dist', 'cli.js'));

  const pages = readdirSync(installed, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.md'));
  expect(pages.map((path) => path.toLowerCase())).toEqual(expect.arrayContaining(['readme.md', 'changelog.md']));
  const brokenLinks = pages.flatMap((page) =>
    [...readFileSync(join(installed, page), 'utf8').matchAll(/\]\((?!https?:|#)([^)#]+)/g)]
      .filter(([, target]) => !existsSync(join(installed, dirname(page), target)))
      .map(([, target]) => `${page}: ${target}`),
  );
  expect(brokenLinks).toEqual([]);
});

import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

// ESLint orders the folders. This covers the files within one.
test('no source file imports itself through others, not even for a type', () => {
  const files = new Set(
    ['server', 'client'].flatMap((root) =>
      readdirSync(root, { recursive: true, encoding: 'utf8' })
        .filter((name) => /\.tsx?$/.test(name))
        .map((name) => join(root, name)),
    ),
  );
  const importsOf = (file: string) =>
    [...readFileSync(file, 'utf8').matchAll(/ from '(\.[^']*)';/g)].flatMap(([, name]) =>
      ['.ts', '.tsx', '/index.ts']
        .map((ending) => join(dirname(file), name + ending))
        .filter((path) => files.has(path)),
    );
  const cycles: string[] = [];
  const done = new Set<string>();
  const visit = (file: string, trail: string[]) => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(' -> '));
    else if (!done.has(file)) for (const next of importsOf(file)) visit(next, [...trail, file]);
    done.add(file);
  };
  for (const file of files) visit(file, []);
  expect(done.size).toBeGreaterThan(300);
  expect(cycles).toEqual([]);
});

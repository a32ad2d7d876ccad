import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const SEPARATOR = `\n\n${'-'.repeat(80)}\n\n`;

/** The licences of the packages that these files belong to, and of the C code in the parser's WebAssembly. */
export function licenceNotices(bundledFiles) {
  const folders = new Set(bundledFiles.flatMap((path) => PACKAGE_FOLDER.exec(path)?.[0] ?? []));
  return [
    'Replint bundles the software below, each part under its own licence.',
    ...new Set([...folders].map(packageNotice).sort()),
    readFileSync(new URL('parser-notices.txt', import.meta.url), 'utf8'),
  ].join(SEPARATOR);
}

function packageNotice(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  return `${name} ${version} (${license})\n\n${licenceText(folder).trim()}`;
}

function licenceText(folder) {
  const read = (pattern) => {
    const file = readdirSync(folder).find((name) => pattern.test(name));
    return file && readFileSync(join(folder, file), 'utf8');
  };
  // A few packages keep their licence as the last section of the README.
  const text = read(/^licen[cs]e/i) ?? read(/^readme/i)?.split(/^#* *licen[cs]e\b.*(?:\n[-=]+)?$/im)[1];
  if (!text) throw new Error(`${folder} is bundled, but its licence was not found.`);
  return text;
}

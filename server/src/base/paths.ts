import { dirname, relative, sep } from 'node:path';

/** A path from a folder, with forward slashes on every system. */
export function pathWithin(folder: string, path: string): string {
  const within = path.startsWith(folder + sep) ? path.slice(folder.length + 1) : relative(folder, path);
  return sep === '/' ? within : within.replaceAll(sep, '/');
}

export function isInside(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** A folder and those above it, nearest first. */
export function ancestry(folder: string): string[] {
  const folders = [folder];
  for (let parent; (parent = dirname(folder)) !== folder; folder = parent) folders.push(parent);
  return folders;
}

/** The deepest folder that holds all of these. */
export function commonFolder([first = '', ...others]: readonly string[]): string {
  return ancestry(first).find((folder) => others.every((other) => isInside(folder, other))) ?? first;
}

import { expect } from 'vitest';
import { textOf } from '../../server/src/base/source';
import { reviewFiles, type Settings, TEXT_PATH } from '../../server/src/review/workspace';

/** One script, or files by their path in a project. */
export type Source = string | Record<string, string>;

export const ROOT = '/project';

export function reviewOf(source: Source, settings?: Settings) {
  const files =
    typeof source === 'string'
      ? [[TEXT_PATH, source]]
      : Object.entries(source).map(([path, text]) => [`${ROOT}/${path}`, text]);
  return reviewFiles(Object.fromEntries(files), settings);
}

/** The errors and warnings, each as its rule and the text that it marks. */
export function marks(source: Source, settings?: Settings): string[] {
  const { findings, failures } = reviewOf(source, settings);
  expect(failures).toEqual([]);
  return findings.filter(({ severity }) => severity !== 'info').map(({ rule, span }) => `${rule}: ${textOf(span)}`);
}

/** The rules of the errors and warnings. */
export function rulesIn(source: Source, settings?: Settings): string[] {
  return marks(source, settings).map((mark) => mark.slice(0, mark.indexOf(':')));
}

import { expect } from 'vitest';
import { textOf } from '../../server/src/base/source';
import type { Settings } from '../../server/src/review/workspace';
import { reviewOf, ROOT } from './findings';
import { checkFixes } from './fix-checks';
import { edited, type Files } from './fixed-text';

export * from './configs';

const rooted = (files: Files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${ROOT}/${path}`, text]));

/** A rule's findings, each as its file, the text there and its message. All their fixes are checked too. */
export function found(rule: string, files: Files, settings?: Settings): string[] {
  const { findings, failures } = reviewOf(files, settings);
  expect(failures).toEqual([]);
  const lines = findings
    .filter((finding) => finding.rule === rule)
    .map(({ span, message }) => `${span.file.path.slice(ROOT.length + 1)}: ${textOf({ ...span })}: ${message}`);
  if (lines.length > 0) checkFixes(rooted(files), settings, rule);
  return lines;
}

/** Expects just these findings of a rule, each given by a part of what `found` says. */
export function expectFound(rule: string, files: Files, parts: string[], settings?: Settings): void {
  expect(found(rule, files, settings)).toEqual(parts.map((part) => expect.stringContaining(part)));
}

export function fixesOf(rule: string, files: Files, settings?: Settings) {
  return reviewOf(files, settings).findings.flatMap((finding) => (finding.rule === rule ? finding.fixes() : []));
}

/** The files after the rule's first fix whose title has these words. */
export function fixed(rule: string, files: Files, title = ''): Files {
  const fix = fixesOf(rule, files).find((each) => each.title.includes(title));
  expect(fix?.edits.length).toBeGreaterThan(0);
  const result = edited(rooted(files), fix!.edits);
  return Object.fromEntries(Object.entries(result).map(([path, text]) => [path.slice(ROOT.length + 1), text]));
}

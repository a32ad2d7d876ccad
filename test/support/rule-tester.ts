import { expect, test } from 'vitest';
import { historySteps } from '../../server/src/changes/fix';
import type { Finding } from '../../server/src/review/finding';
import { reviewFiles, type Settings } from '../../server/src/review/workspace';
import type { RuleInfo, Severity } from '../../server/src/rules/rule';
import { checkFixes } from './fix-checks';
import { edited, type Files, SCRIPT } from './fixed-text';

/** One script, or a project's files by absolute path. */
type Source = string | Files;

interface Options extends Settings {
  /** The test runs once on each. Without it, on the default version. */
  versions?: number[];
}

interface FixOptions extends Options {
  /** A part of the title of the fix to apply. Without it, the first finding's first fix. */
  title?: string;
  safety?: 'safe' | 'unsafe';
  /** The fix as a new migration: for each step, `NODE: SQL`. */
  migration?: string[];
}

const CARETS = /^(--\s*)(\^+) ?(.*)$/;

/** What the caret lines ask for. Carets cannot start in the first two columns, so they may stand for those too. */
function expectedIn(files: Files) {
  return Object.entries(files).flatMap(([path, text]) => {
    let line = -1;
    return text.split(/\r?\n/).flatMap((each, index) => {
      const [, lead, carets, message] = CARETS.exec(each) ?? [];
      if (!carets) line = index;
      return carets ? [{ path, line, from: lead!.length, to: lead!.length + carets.length, message: message! }] : [];
    });
  });
}

function placeOf({ span }: Finding) {
  const { line, character } = span.file.positionAt(span.start);
  const { start, end } = span.file.lineSpan(line);
  return { path: span.file.path, line, from: Math.max(2, character), to: Math.min(span.end, end) - start };
}

/**
 * Declares tests of one rule. `prelude` goes before each script. Below a line, `--   ^^^ words` asks for a finding
 * on exactly those characters (on its first line) whose message has those words. Every fix of every finding of the
 * rule is checked as well.
 */
export function ruleTester(rule: RuleInfo, prelude = '') {
  const filesOf = (source: Source): Files =>
    typeof source === 'string' ? { [SCRIPT]: prelude ? `${prelude}\n${source}` : source } : source;

  function declare(name: string, source: Source, options: Options, check: (found: Finding[], files: Files) => void) {
    const { versions = [options.pgVersion], ...rest } = options;
    test(name, () => {
      for (const pgVersion of versions) {
        const [files, settings] = [filesOf(source), { ...rest, pgVersion }];
        const { findings, failures } = reviewFiles(files, settings);
        expect(failures).toEqual([]);
        // A statement that is refused by accident would make a test pass for the wrong reason.
        const refusals = findings.filter((each) => each.rule !== rule.id && each.rule === 'syntax-error');
        expect(refusals.map(({ message }) => message)).toEqual([]);
        check(
          findings.filter((each) => each.rule === rule.id),
          files,
        );
        checkFixes(files, settings, rule.id);
      }
    });
  }

  function reports(name: string, source: Source, options: Options & { severity?: Severity } = {}) {
    declare(`reports: ${name}`, source, options, (found, files) => {
      const expected = expectedIn(files);
      expect(expected, 'the source needs a line of carets').not.toEqual([]);
      const actual = found.map((finding) => ({ ...placeOf(finding), message: finding.message }));
      expect(actual).toEqual(expected.map((each) => ({ ...each, message: expect.stringContaining(each.message) })));
      for (const { severity } of found) expect(severity).toBe(options.severity ?? rule.severity);
    });
  }

  function accepts(name: string, source: Source, options: Options = {}) {
    declare(`accepts: ${name}`, source, options, (found) => expect(found.map(({ message }) => message)).toEqual([]));
  }

  /** `after` is the source once the fix's edits are made. */
  function fixes(name: string, before: Source, after: Source, options: FixOptions = {}) {
    declare(`fixes: ${name}`, before, options, (found, files) => {
      const offered = found.flatMap((finding) => finding.fixes());
      const fix = offered.find(({ title }) => title.includes(options.title ?? ''));
      expect(fix, `among: ${offered.map(({ title }) => title).join('; ')}`).toBeDefined();
      expect(edited(files, fix!.edits)).toEqual(filesOf(after));
      if (options.safety) expect(fix!.safety).toBe(options.safety);
      if (options.migration)
        expect(historySteps(fix!).map(({ node, sql }) => `${node}: ${sql}`)).toEqual(options.migration);
    });
  }

  return { reports, accepts, fixes };
}

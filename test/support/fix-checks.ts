import { parseSync } from 'libpg-query';
import { expect } from 'vitest';
import { historySteps, type NodeSql } from '../../server/src/changes/fix';
import { newMigration } from '../../server/src/changes/new-migration';
import type { Finding } from '../../server/src/review/finding';
import { type Review, reviewFiles, type Settings } from '../../server/src/review/workspace';
import { connectorTrials } from './connector-trials';
import { everyFixTrial, isAboutDeploy } from './fix-trials';
import { formsOf, neverFollowed } from './follow/coverage';
import { edited, type Files, migrationScript } from './fixed-text';

function parses(sql: string): boolean {
  try {
    parseSync(sql);
    return true;
  } catch {
    return false;
  }
}

/** Puts each step into a new file of its node's folder, or failing that at the end of the finding's file. */
function migrated(files: Files, review: Review, finding: Finding, steps: readonly NodeSql[]): Files {
  const { path } = finding.span.file;
  const histories = review.topologiesOf(path).flatMap((topology) => topology.deployment.plan.histories);
  const result = { ...files };
  steps.forEach((step, index) => {
    const history = histories.find(({ node, folder }) => node === step.node && folder !== undefined);
    const created = history ? newMigration(history, `fix ${index}`, step.sql, new Date(2100, 0, 1 + index)) : [];
    for (const file of created) result[file.path] = file.text;
    if (created.length === 0) result[path] = `${result[path]}\n;\n${migrationScript([step])}`;
  });
  return result;
}

const describe = (findings: readonly Finding[]) =>
  findings.map(({ rule, message }) => `${rule}: ${message}`).join('\n');
const countOf = (findings: readonly Finding[], rule: string) => findings.filter((each) => each.rule === rule).length;
// The deploy rules judge whole files in either order, and a fix's steps have an order of their own.
const problems = (findings: readonly Finding[]) =>
  findings.filter(({ rule, severity }) => severity !== 'info' && !isAboutDeploy(rule));

let forms: Set<string> | undefined;
const provedForms = () => (forms ??= formsOf([...everyFixTrial(), ...connectorTrials()].flatMap(({ steps }) => steps)));

/**
 * Checks that every fix of every finding, in each of its forms, parses, loses its finding and gains no problem, and that
 * statements like those of its steps are followed on servers.
 */
export function checkFixes(files: Files, settings: Settings = {}, ofRule?: string): void {
  const before = reviewFiles(files, settings);
  for (const finding of before.findings) {
    if (ofRule !== undefined && finding.rule !== ofRule) continue;
    for (const fix of finding.fixes()) {
      const unproved = isAboutDeploy(finding.rule) ? [] : neverFollowed(fix.migration ?? [], provedForms());
      expect(unproved, `"${fix.title}" has SQL that no server runs. Add a case that offers it to test/cases`).toEqual(
        [],
      );
      const steps = historySteps(fix).map(({ node, sql = '' }) => ({ node, sql }));
      const results = [
        ...(fix.edits.length > 0 ? [edited(files, fix.edits)] : []),
        ...(steps.length > 0 ? [migrated(files, before, finding, steps)] : []),
      ];
      expect(
        fix.edits.length + (fix.migration?.length ?? 0),
        `"${fix.title}" has neither edits nor steps`,
      ).toBeGreaterThan(0);
      for (const result of results) {
        const { findings, failures } = reviewFiles(result, settings);
        const context = `"${fix.title}" gives\n${Object.values(result).join('\n')}\n${describe(findings)}\n`;
        expect(failures, context).toEqual([]);
        const broken = Object.keys(result).filter((path) => parses(files[path] ?? 'SELECT') && !parses(result[path]!));
        expect(broken, `${context}which does not parse`).toEqual([]);
        const left = countOf(findings, finding.rule);
        expect(left, `${context}which keeps its finding`).toBeLessThan(countOf(before.findings, finding.rule));
        const gained = problems(findings).filter(
          ({ rule }) => countOf(problems(findings), rule) > countOf(problems(before.findings), rule),
        );
        expect(describe(gained), `${context}which gains a problem`).toBe('');
      }
    }
  }
}

import { groupBy } from '../../base/collections';
import { printable } from '../../base/printable';
import { listOf } from '../../base/wording';
import type { Fix } from '../../changes/fix';
import { nodeChecksFor } from '../../changes/node-checks';
import { psqlScript } from '../../changes/psql-script';
import type { Topology } from '../../replication/topology';
import type { Finding } from '../../review/finding';
import { compatibleFixes, fixWithSteps, stepsOfFixes } from '../../review/fix-steps';
import type { Review } from '../../review/workspace';
import { isSymbol, isWord, tokenize } from '../../sql/lexer';
import { hasPlaceholder, isTemplatedValue } from '../../sql/templates';
import { displayPath, locate } from './reported';

/** The best fix of each finding as one script, for databases that have run the files. It names the findings that it leaves. */
export function formatPsql(review: Review, findings: readonly Finding[]): string {
  const fixes = compatibleFixes(findings.filter((finding) => !needsValues(fixWithSteps(finding))));
  const byTopology = groupBy(fixes, ([{ span }]) => review.topologiesOf(span.file.path)[0]);
  const parts = [...byTopology].flatMap(([topology, own]) =>
    topology ? { topology, steps: own.flatMap(([, { migration = [] }]) => migration) } : [],
  );
  refuseNamesakes(parts);
  const checks = parts.flatMap(({ topology, steps }) => nodeChecksFor(topology, steps));
  const left = findings.filter((finding) => finding.severity !== 'info' && !fixes.has(finding));
  const notes = left.map((finding) => {
    const { file, line } = locate(finding.span);
    return `${printable(`-- Not mended: ${finding.rule} at ${file}:${line}. ${reasonToLeave(finding)}`)}\n`;
  });
  const distinct = new Map(checks.map((check) => [`${check.node} ${check.condition}`, check]));
  return (
    psqlScript(stepsOfFixes(fixes.values()), [...distinct.values()]) + (notes.length > 0 ? `\n${notes.join('')}` : '')
  );
}

function needsValues(fix: Fix | undefined): boolean {
  return fix?.migration?.some(({ sql = '' }) => hasVariable(sql)) ?? false;
}

/** psql fills in nothing inside a DO block, so a colon there is SQL's own. */
function hasVariable(sql: string, isInBlock = false): boolean {
  return tokenize(sql).some((token, at, tokens) => {
    const { kind, value } = token;
    if (kind === 'string') return isWord(tokens[at - 1], 'do') ? hasVariable(value, true) : isTemplatedValue(value);
    return (
      kind === 'placeholder' || (kind === 'quoted' && hasPlaceholder(value)) || (!isInBlock && isSymbol(token, ':'))
    );
  });
}

function reasonToLeave(finding: Finding): string {
  const fix = fixWithSteps(finding);
  if (!fix) return 'It has no steps: change the file.';
  return needsValues(fix)
    ? 'Its steps hold a variable that only your tool fills in: add them as a migration.'
    : 'Its steps would undo those of another finding: fix that one first.';
}

/** Unrelated folders each have a node called publisher, and a script takes one URL for that name. */
export function refuseNamesakes(parts: readonly { topology: Topology; steps: readonly { node: string }[] }[]): void {
  const homes = parts.flatMap(({ topology, steps }) =>
    [...new Set(steps.map(({ node }) => node))].map((node) => {
      const first = topology.deployment.executions.find((execution) => execution.node === node);
      return { node, path: displayPath(first?.history.folder ?? first?.outermost.span.file.path ?? '') };
    }),
  );
  for (const [node, own] of groupBy(homes, (home) => home.node)) {
    const paths = [...new Set(own.map(({ path }) => path))];
    if (paths.length > 1)
      throw new Error(
        `${listOf(paths)} each have a node ${node}, so one script cannot serve them. Give one of these paths`,
      );
  }
}

import { basename } from 'node:path';
import type { Edit } from '../base/edits';
import { touches } from '../base/source';
import { listOf } from '../base/wording';
import { displayName, sqlName } from '../catalog/model/catalog';
import { type Fix, historySteps } from '../changes/fix';
import { migrationFiles } from '../changes/migration-files';
import { nodeChecksFor } from '../changes/node-checks';
import { psqlScript } from '../changes/psql-script';
import { publishedBy } from '../replication/flows';
import type { Finding } from '../review/finding';
import { safeEdits } from '../review/fix';
import type { Review } from '../review/workspace';
import { cursorAt } from './cursor';
import { mentionAt } from './objects';
import type { CodeAction } from './results';
import { fixRunbook } from './runbooks';
import { suppressionEdit } from './suppression';

/** What can be done about the findings, and with the table, between two offsets. */
export function codeActions(review: Review, path: string, start: number, end: number, now: Date): CodeAction[] {
  const here = findingsBetween(review, path, start, end);
  const fixes = here.flatMap((finding) => fixActions(review, finding, now));
  return [
    ...fixes,
    ...(fixes.some(({ isPreferred }) => isPreferred) ? fixAllActions(review, path, here) : []),
    ...here.flatMap((finding) => stepsAction(review, finding) ?? []),
    ...here.flatMap((finding) => suppressAction(review, finding) ?? []),
    ...splitActions(review, path, start),
  ];
}

function findingsBetween(review: Review, path: string, start: number, end: number): Finding[] {
  return review.findings.filter(({ span }) => span.file.path === path && span.start <= end && start <= span.end);
}

/** The safe fixes of a file's findings. It runs on save, so it leaves out those that reach into other files. */
export function fixAll(review: Review, path: string): Edit[] {
  return localEdits(findingsBetween(review, path, 0, Infinity), path);
}

function localEdits(findings: readonly Finding[], path: string): Edit[] {
  const isLocal = ({ edits }: Fix): boolean => edits.every(({ span }) => span.file.path === path);
  return safeEdits(findings.map((finding) => ({ ...finding, fixes: () => finding.fixes().filter(isLocal) })));
}

/** Offered only where it does more than the fixes at the cursor. */
function fixAllActions(review: Review, path: string, here: readonly Finding[]): CodeAction[] {
  const edits = fixAll(review, path);
  const doesMore = edits.length > localEdits(here, path).length;
  return doesMore ? [{ kind: 'fix-all', title: 'Apply every safe Replint fix for this file', edits }] : [];
}

type QuickFix = CodeAction & { kind: 'quickfix' };

function fixActions(review: Review, finding: Finding, now: Date): QuickFix[] {
  const fixes = finding.fixes();
  const [topology] = review.topologiesOf(finding.span.file.path);
  const preferred = fixes.find(({ safety, edits }) => safety === 'safe' && edits.length > 0);
  const action = { kind: 'quickfix', finding, isPreferred: false, edits: [], newFiles: [] } as const;
  const inPlace = fixes
    .filter(({ edits }) => edits.length > 0)
    .map((fix) => ({
      ...action,
      title: fix.title + otherFiles(fix, finding),
      isPreferred: fix === preferred,
      edits: fix.edits,
    }));
  const asMigrations = fixes.flatMap((fix) => {
    const [title, migration] = [fix.title, historySteps(fix)];
    if (!topology || migration.length === 0) return [];
    const newFiles = migrationFiles(topology, finding.span.file, `fix ${finding.rule}`, migration, now);
    const nodes = listOf([...new Set(migration.map(({ node }) => node))]);
    const what = migration.length > 1 ? `New migrations on ${nodes}` : 'New migration';
    return newFiles.length > 0 ? { ...action, title: `${what}: ${title}`, newFiles } : [];
  });
  return [...inPlace, ...asMigrations];
}

/** An editor changes a file that is not in view without showing it, and that file may be a migration that has run. */
function otherFiles({ edits }: Fix, finding: Finding): string {
  const others = new Set(edits.map(({ span }) => span.file).filter((file) => file !== finding.span.file));
  return others.size > 0 ? ` (edits ${listOf([...others].map(({ path }) => basename(path)))})` : '';
}

/** For databases on which the files have run. Some fixes, such as those that pause writes, are no migration at all. */
function stepsAction(review: Review, finding: Finding): CodeAction | undefined {
  const [topology] = review.topologiesOf(finding.span.file.path);
  const runbook = topology && fixRunbook(finding, (steps) => psqlScript(steps, nodeChecksFor(topology, steps)));
  return runbook && { kind: 'steps', title: `Show the steps that fix ${finding.rule} on servers`, finding, runbook };
}

function suppressAction(review: Review, finding: Finding): QuickFix | undefined {
  const edit = suppressionEdit(review, finding);
  const title = `Suppress ${finding.rule} on this ${review.configOf(finding.span.file.path) ? 'key' : 'statement'}`;
  return edit && { kind: 'quickfix', title, finding, isPreferred: false, edits: [edit], newFiles: [] };
}

/** On a published table's name, or anywhere in its part of a publication. */
function splitActions(review: Review, path: string, offset: number): CodeAction[] {
  const cursor = cursorAt(review, path, offset);
  if (!cursor?.catalog || review.configOf(path)) return [];
  const { catalog, execution } = cursor;
  const command = execution?.statement.command;
  const item = command?.kind === 'publication' ? command.items.find(({ span }) => touches(span, offset)) : undefined;
  const mention = mentionAt(item ? { ...cursor, offset: item.span.start } : cursor);
  if (mention?.kind !== 'table' || mention.object.isDropped || publishedBy(mention.object, catalog).length === 0)
    return [];
  const title = `Split ${displayName(mention.object)} over several subscriptions…`;
  return [{ kind: 'split', title, target: { table: sqlName(mention.object), path, from: catalog.node } }];
}

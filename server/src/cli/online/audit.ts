import { existsSync } from 'node:fs';
import { printable } from '../../base/printable';
import { createFiles } from '../../disk/write';
import { auditServers } from '../../live/audit/audit';
import { causesFirst } from '../../live/audit/order';
import { type Drift, findDrift } from '../../review/drift';
import { rethrowNamingSide, type SideOptions, targetsOf } from '../connections';
import { openProject } from '../open-project';
import { displayPath } from '../report/reported';
import { stderr } from '../streams';
import { readConfig } from './config';
import { type LiveReportOptions, printLiveReport } from './report';

export interface AuditOptions extends LiveReportOptions, SideOptions {
  readonly config?: string;
  readonly assumePublished?: readonly string[];
  readonly writeMigration?: boolean;
}

export async function audit(paths: readonly string[], options: AuditOptions): Promise<void> {
  checkArguments(paths, options);
  const targets = targetsOf(options);
  const project = await openProject(paths, { configPath: options.config });
  const audited = await auditServers(targets, {
    config: readConfig(paths, options),
    assumePublished: options.assumePublished,
  }).catch(rethrowNamingSide);
  const findings = [...audited.findings];
  const failures = [...audited.failures];
  const unchecked = [...audited.unchecked];

  if (paths.length > 0) {
    const review = project.workspace.review();
    const drift = findDrift(audited.databases, review, (path) => project.isSelected(path));
    findings.push(...drift.findings);
    unchecked.push(...drift.notCompared);
    failures.push(...project.failures, ...review.failures.filter(({ path }) => project.bearsOnSelection(path)));
    // What an unread file does would be recorded as drift.
    if (options.writeMigration && failures.length === 0) write(drift);
  }
  printLiveReport({ ...audited, findings: causesFirst(findings), failures, unchecked }, options, {
    fields: { wal: audited.wal ?? null },
  });
}

function checkArguments(paths: readonly string[], { writeMigration, assumePublished, publisher }: AuditOptions): void {
  if (assumePublished && publisher === undefined) throw new Error('--assume-published needs --publisher.');
  // The complaint about a missing file would repeat a password.
  if (paths.some((path) => /:\/\/|=|@/.test(path) && !existsSync(path))) {
    throw new Error(
      'Put a connection string, in quotes, after --publisher or --subscriber. Other arguments are migrations.',
    );
  }
  if (writeMigration && paths.length === 0) throw new Error('--write-migration needs the path of the migrations.');
}

function write(drift: Drift): void {
  const migrations = drift.migrations(new Date());
  const unrecorded = drift.findings.filter((finding) => finding.fixes().length === 0);
  if (drift.findings.length === 0) stderr().write(`No drift in ${drift.compared}, so no migration was written.\n`);
  for (const { message } of unrecorded) stderr().write(`Record this by hand: ${printable(message)}\n`);
  createFiles(migrations);
  for (const { path } of migrations) stderr().write(`Wrote ${printable(displayPath(path))}\n`);
}

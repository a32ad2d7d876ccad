import { existsSync } from 'node:fs';
import { printable } from '../../base/printable';
import { createFiles } from '../../disk/write';
import { auditServers } from '../../live/audit/audit';
import type { NewMigration } from '../../project/tools/tools';
import { findDrift } from '../../review/drift';
import { rethrowNamingSide, type SideOptions, targetsOf } from '../connections';
import { openProject } from '../open-project';
import { displayPath } from '../report/reported';
import { stderr } from '../streams';
import { readConfig } from './config';
import { type LiveReportOptions, printLiveReport } from './report';

export interface AuditOptions extends LiveReportOptions, SideOptions {
  readonly config?: string;
  readonly writeMigration?: boolean;
}

export async function audit(paths: readonly string[], options: AuditOptions): Promise<void> {
  checkArguments(paths, options);
  const targets = targetsOf(options);
  const project = await openProject(paths, { configPath: options.config });
  const audited = await auditServers(targets, { config: readConfig(paths, options) }).catch(rethrowNamingSide);
  const findings = [...audited.findings];
  const failures = [...audited.failures];

  if (paths.length > 0) {
    const review = project.workspace.review();
    const drift = findDrift(audited.databases, review, (path) => project.isSelected(path));
    findings.push(...drift.findings);
    failures.push(...project.failures, ...review.failures.filter(({ path }) => project.bearsOnSelection(path)));
    // What an unread file does would be recorded as drift.
    if (options.writeMigration && failures.length === 0) write(drift.migrations(new Date()));
  }
  printLiveReport({ ...audited, findings, failures }, options);
}

function checkArguments(paths: readonly string[], { writeMigration }: AuditOptions): void {
  // The complaint about a missing file would repeat a password.
  if (paths.some((path) => /:\/\/|=|@/.test(path) && !existsSync(path))) {
    throw new Error(
      'Put a connection string, in quotes, after --publisher or --subscriber. Other arguments are migrations.',
    );
  }
  if (writeMigration && paths.length === 0) throw new Error('--write-migration needs the path of the migrations.');
}

function write(migrations: readonly NewMigration[]): void {
  if (migrations.length === 0) stderr().write('No drift, so no migration was written.\n');
  createFiles(migrations);
  for (const { path } of migrations) stderr().write(`Wrote ${printable(displayPath(path))}\n`);
}

import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ancestry } from '../../base/paths';
import { printable } from '../../base/printable';
import { readText } from '../../disk/read';
import { createFiles } from '../../disk/write';
import { type Audit, auditServers, type AuditSettings } from '../../live/audit/audit';
import { quoteName } from '../../postgres/quote';
import { CONFIG_NAME } from '../../project/config/schema';
import type { NewMigration } from '../../project/tools/tools';
import { findDrift } from '../../review/drift';
import { rethrowNamingSide, type SideOptions, targetsOf } from '../connections';
import { openProject } from '../open-project';
import { printReport, type ReportOptions } from '../report';
import { displayPath } from '../report/reported';
import { stderr } from '../streams';

export interface AuditOptions extends ReportOptions, SideOptions {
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
  const subject = audited.databases.map(({ role, facts }) => `${role} ${quoteName(facts.database)}`).join(' and ');
  printReport({ findings, failures, subject: printable(subject), isLive: true }, options);
  warnIfUnpaired(audited);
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

/** A clean report must not pass for a comparison that never took place. */
function warnIfUnpaired({ databases: [publisher, subscriber] }: Audit): void {
  if (!publisher || !subscriber || publisher.readers.length > 0) return;
  const hint = subscriber.readers.length > 0 ? 'Are the two the wrong way round?' : 'Each was audited on its own.';
  stderr().write(`replint: No subscription of the subscriber reads this publisher. ${hint}\n`);
}

function readConfig([first = '.']: readonly string[], { config }: AuditOptions): AuditSettings['config'] {
  const path =
    config ??
    ancestry(resolve(first))
      .map((folder) => join(folder, CONFIG_NAME))
      .find(existsSync);
  return path === undefined ? undefined : { path, text: readText(path) };
}

function write(migrations: readonly NewMigration[]): void {
  if (migrations.length === 0) stderr().write('No drift, so no migration was written.\n');
  createFiles(migrations);
  for (const { path } of migrations) stderr().write(`Wrote ${printable(displayPath(path))}\n`);
}

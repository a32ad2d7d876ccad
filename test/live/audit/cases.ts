import { isDeepStrictEqual } from 'node:util';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { auditDatabases } from '../../../server/src/live/audit/audit';
import type { DatabaseToOpen } from '../../../server/src/live/pair';
import type { Finding } from '../../../server/src/review/finding';
import { reviewText } from '../../../server/src/review/workspace';
import { CASES } from '../../support/cases';
import { applySettling } from '../../support/fix-trials';
import { type Servers, Stage, type StageNode, startServers, statementsOf, stopServers } from '../../support/stage';
import { asMonitor, VERSIONS } from './support';

/** Only a history, a connection string or a server shows these, and a catalog has no statement left to refuse. */
const NOT_COMPARED =
  /^(?:slot-|subscription-failing|copy-into-filled-table|not-followed|publication-lost-table|password-in-connection|deploy-|wal-retention-unbounded)/;

/** Where a file's finding names a cause in the history, the audit may show what that cause left behind. */
const CONSEQUENCES: Record<string, string | undefined> = {
  'publication-lost-table': 'error subscriber-missing-table',
  'slot-before-publication': 'warning refresh-missing',
};

/** pg_dump writes nothing for such a table, so its dump has the default identity. */
const LOST_IDENTITY_INDEX = `
  SELECT FROM pg_class c WHERE relreplident = 'i' AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisreplident)
    AND EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)`;

/** A catalog lists each child table by itself, so one statement's finding may come several times. */
const compared = (findings: readonly Finding[]) =>
  [...new Set(findings.flatMap(({ rule, severity }) => (NOT_COMPARED.test(rule) ? [] : `${severity} ${rule}`)))].sort();

async function expectInDump({ cluster, database }: StageNode, expected: string[]) {
  const [lostIndex] = await cluster.query(LOST_IDENTITY_INDEX, database);
  const dump = await promisify(execFile)(join(cluster.bin, 'pg_dump'), ['--schema-only', cluster.url(database)]);
  expect(compared(reviewText(dump.stdout).findings), dump.stdout).toEqual(
    expected.filter((finding) => !lostIndex || finding !== 'error identity-missing'),
  );
}

/** Declares a test for each of the cases that `isChosen` picks: an audit of its servers finds what its file does. */
export function auditCases(isChosen: (name: string) => boolean): void {
  describe.each(VERSIONS)('on PostgreSQL %i', (version) => auditCasesOn(version, isChosen));
}

function auditCasesOn(version: number, isChosen: (name: string) => boolean): void {
  const accepted = CASES.filter(({ outcome, versions }) => outcome !== 'rejected' && versions.includes(version));
  let servers: Servers;

  beforeAll(async () => {
    servers = await startServers(version);
    for (const cluster of Object.values(servers)) await cluster.query('CREATE ROLE monitor LOGIN IN ROLE pg_monitor');
  });
  afterAll(() => stopServers(servers));

  test.each(accepted.filter(({ name }) => isChosen(name)).map(({ name, sql }) => [name, sql]))('%s', async (_, sql) => {
    const inFile = reviewText(sql, { pgVersion: version }).findings;
    const expected = compared(inFile);
    const stage = new Stage(servers);
    try {
      await applySettling(stage, sql);
      const databases: DatabaseToOpen[] = [];
      for (const node of new Set(statementsOf(sql).map((statement) => statement.node))) {
        const { cluster, database } = await stage.node(node);
        const role = cluster === servers.publishers ? 'publisher' : 'subscriber';
        databases.push({ node, role, target: asMonitor(cluster, database) });
      }
      const audit = await auditDatabases(databases);
      expect(audit.failures).toEqual([]);
      const consequences = inFile
        .flatMap(({ rule }) => CONSEQUENCES[rule] ?? [])
        .filter((each) => !expected.includes(each));
      expect(
        compared(audit.findings).filter((finding) => !consequences.includes(finding)),
        audit.text,
      ).toEqual(expected);
      for (const finding of audit.findings) expect(finding.object, finding.rule).toBeDefined();

      if (databases.length === 1) await expectInDump(await stage.node(databases[0]!.node), expected);

      const [problem] = audit.findings.filter(
        (finding) => finding.severity !== 'info' && compared([finding]).length > 0,
      );
      if (!problem) return expect(expected.filter((finding) => !finding.startsWith('info'))).toEqual([]);
      const steps = problem.fixes().find(({ migration }) => migration)?.migration;
      // A catalog shows at least as much as its files, so a fix that they offer must not be lost.
      if (!steps) {
        const inFiles = inFile.filter(({ rule }) => rule === problem.rule).flatMap((finding) => finding.fixes());
        return expect(inFiles.filter(({ migration }) => migration).map(({ title }) => title)).toEqual([]);
      }
      await stage.settle();
      await stage.apply(steps.map((step) => `-- replint-node ${step.node}\n${step.sql}`).join('\n'));
      // Two tables with one filter get the same message.
      const isProblem = ({ message, object }: Finding) =>
        message === problem.message && isDeepStrictEqual(object, problem.object);
      expect((await auditDatabases(databases)).findings.filter(isProblem).map(({ message }) => message)).toEqual([]);
    } finally {
      await stage.close();
    }
  });
}

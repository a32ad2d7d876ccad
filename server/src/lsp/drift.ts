import { isAbsolute } from 'node:path';
import type { DriftParams, DriftResult } from '../ide/protocol';
import { describeObject } from '../postgres/database-object';
import { findDrift } from '../review/drift';
import type { RequestContext } from './context';
import { diagnosticOf } from './diagnostics';

export function drift(
  context: RequestContext,
  { uri, sides, hidingSubscriptions = [] }: DriftParams,
): DriftResult | { problem: string } {
  const { addresses } = context;
  const review = context.review();
  // What an unread file does would be shown as drift.
  const failure = context.failures().find(({ path }) => isAbsolute(path));
  if (failure) return { problem: `${failure.path}: ${failure.message}` };
  const catalogs = review.topologiesOf(addresses.pathOf(uri)).flatMap((topology) => topology.catalogs);
  const servers = sides.map((role) => ({
    role,
    hidesSubscriptions: hidingSubscriptions.includes(role),
    catalog: () => catalogs.find(({ node }) => node === role),
  }));
  return orProblem(() => {
    const found = findDrift(servers, review, isAbsolute);
    return {
      differences: found.findings.map((finding) => ({
        object: finding.object ? describeObject(finding.object) : finding.rule,
        message: finding.message,
        uri: addresses.uriOf(finding.span.file.path),
        diagnostic: diagnosticOf(finding, addresses),
      })),
      compared: found.compared,
      notCompared: found.notCompared,
      migration: orProblem(() => ({ files: found.migrations(new Date()) })),
    };
  });
}

function orProblem<Result>(compute: () => Result): Result | { problem: string } {
  try {
    return compute();
  } catch (error) {
    return { problem: (error as Error).message };
  }
}

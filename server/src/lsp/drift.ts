import { isAbsolute } from 'node:path';
import type { DriftParams, DriftResult, Problem } from '../ide/protocol';
import { describeObject } from '../postgres/database-object';
import { findDrift } from '../review/drift';
import { orProblem, type RequestContext, withAllFiles } from './context';
import { diagnosticOf } from './diagnostics';

export function drift(
  context: RequestContext,
  { uri, sides, hidingSubscriptions = [] }: DriftParams,
): DriftResult | Problem {
  const { addresses } = context;
  return withAllFiles(context, (review) => {
    const catalogs = review.topologiesOf(addresses.pathOf(uri)).flatMap((topology) => topology.catalogs);
    const servers = sides.map((role) => ({
      role,
      hidesSubscriptions: hidingSubscriptions.includes(role),
      catalog: () => catalogs.find(({ node }) => node === role),
    }));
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

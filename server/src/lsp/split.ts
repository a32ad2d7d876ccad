import type { SplitSubject } from '../ide/protocol';
import { planSplit } from '../split/plan';
import type { SplitResult, SplitTarget } from '../split/request';
import type { Addresses } from './addresses';
import type { RequestContext } from './context';

export function splitSubjectOf({ path, ...target }: SplitTarget, addresses: Addresses): SplitSubject {
  return { ...target, uri: path && addresses.uriOf(path) };
}

export function split(context: RequestContext, { uri, ...subject }: SplitSubject, ways: number): SplitResult {
  return planSplit(context.review(), { ...subject, ways, path: uri && context.addresses.pathOf(uri) });
}

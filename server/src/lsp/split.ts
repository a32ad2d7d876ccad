import type { SplitResult, SplitTarget } from '../ide/results';
import { planSplit } from '../ide/split/plan';
import type { Addresses } from './addresses';
import type { SplitSubject } from './protocol';
import type { Session } from './session';

export function subjectOf({ path, ...target }: SplitTarget, addresses: Addresses): SplitSubject {
  return { ...target, uri: path && addresses.uriOf(path) };
}

export function split(session: Session, { uri, ...subject }: SplitSubject, ways: number): SplitResult {
  return planSplit(session.review(), { ...subject, ways, path: uri && session.addresses.pathOf(uri) });
}

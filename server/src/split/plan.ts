import type { Review } from '../review/workspace';
import { designSplit } from './design';
import { SplitRefused } from './refusal';
import type { SplitResult, SplitTarget } from './request';
import { findRoute, type RouteRequest } from './route';
import { writeScript } from './script';
import { findTableToSplit } from './table';
import { waysProblem } from './ways';

export interface SplitRequest extends SplitTarget, RouteRequest {
  readonly ways: number;
  /** How the subscriber reaches the publisher. */
  readonly connection?: string;
}

/** One script that spreads a table over several subscriptions, or the reason why that is unsafe. */
export function planSplit(review: Review, request: SplitRequest): SplitResult {
  const refusal = waysProblem(request.ways);
  if (refusal) return { refusal };
  try {
    const subject = findTableToSplit(review, request, request.subscription);
    return { sql: writeScript(designSplit(subject, findRoute(subject, request), request, review.findings)) };
  } catch (error) {
    if (error instanceof SplitRefused) return { refusal: error.message, choice: error.choice };
    throw error;
  }
}

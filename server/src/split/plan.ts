import { displayName } from '../catalog/model/catalog';
import type { Review } from '../review/workspace';
import { chooseConnection } from './connection';
import { type Design, designSplit } from './design';
import { designMerge } from './merge';
import { MERGE_NOTES, notesOn, titleOf, UNDO_NOTES } from './notes';
import { SplitRefused } from './refusal';
import type { Lack, ServerKnowledge, SplitRequest, SplitResult } from './request';
import { findRoute, siblingFlows } from './route';
import { type Procedure, writeScripts } from './script';
import { splitSteps } from './steps';
import { findTableToSplit } from './table';
import { mergeSteps, undoSteps } from './undo';
import { waysProblem } from './ways';

/** The steps that spread a table over several subscriptions, or the reason why that is unsafe. */
export function planSplit(review: Review, request: SplitRequest, servers?: ServerKnowledge): SplitResult {
  const refusal = waysProblem(request.ways);
  if (refusal) return { refusal };
  try {
    const procedure = planProcedure(review, request, servers);
    return { ...procedure, ...writeScripts(procedure, servers?.nodeChecks ?? []) };
  } catch (error) {
    if (error instanceof SplitRefused) return { refusal: error.message, ...error.wayOut };
    throw error;
  }
}

function planProcedure(review: Review, request: SplitRequest, servers: ServerKnowledge | undefined): Procedure {
  const subject = findTableToSplit(review, request, request.subscription);
  const name = displayName(subject.table);
  const siblings = request.undo ? siblingFlows(subject, request) : [];
  if (siblings.length > 1) {
    const title = `Merges the ${siblings.length} subscriptions of ${name} into one.`;
    return { title, notes: MERGE_NOTES, steps: mergeSteps(designMerge(subject, siblings)), undo: [] };
  }
  const route = findRoute(subject, request);
  const connection = chooseConnection(request.connection, route.old, subject.publisher.node, servers);
  const design = designSplit(subject, route, { ways: request.ways, connection }, review.findings);
  const [undo, lacks] = [undoSteps(design), guessIn(design, request)];
  return request.undo
    ? { title: `Undoes the ${request.ways}-way split of ${name}.`, notes: UNDO_NOTES, steps: undo, undo: [], lacks }
    : { title: titleOf(design), notes: notesOn(design), steps: splitSteps(design), undo, lacks };
}

function guessIn({ mayHaveUnseenSubscription, connection }: Design, { subscription }: SplitRequest): Lack | undefined {
  if (mayHaveUnseenSubscription && subscription === undefined) return { field: 'subscription' };
  return ['guessed', 'own'].includes(connection.origin) ? { field: 'connection' } : undefined;
}

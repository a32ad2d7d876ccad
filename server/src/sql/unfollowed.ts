import { type Span, textOf } from '../base/source';
import type { Gap, Statement } from './command';

/** The entry by which a front end says that it cannot follow the text at this place. */
export function unfollowedStatement(span: Span, gap: Gap): Statement {
  return { kind: 'statement', span, text: textOf(span), command: { kind: 'unfollowed', gap }, isDynamic: false };
}

import type { Fragment } from '../base/fragment';
import type { Command } from './command';
import { REPLICATION_HEAD } from './heads';

const REPLICATION = new RegExp(`${REPLICATION_HEAD}|pg_create_logical_replication_slot`, 'i');

/** The comment that opens at `start` and takes the rest of the text. */
export function unclosedComment(fragment: Fragment, start: number): Command {
  const rest = fragment.text.slice(start);
  const nested = rest.indexOf('/*', 2);
  const isNested = nested >= 0 && nested < rest.indexOf('*/', 2);
  return {
    kind: 'unclosed-comment',
    nested: isNested ? fragment.span(start + nested, start + nested + 2) : undefined,
    hides: REPLICATION.test(rest) ? 'replication' : /\b(?:create|alter|drop)\s/i.test(rest) ? 'definitions' : 'nothing',
  };
}

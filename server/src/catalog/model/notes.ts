import type { TextFix } from '../../base/edits';
import type { Span } from '../../base/source';
import type { Statement } from '../../sql/command';
import type { ForeignKey, Site, Table } from './objects';
import type { WriteBlock } from './write-check';

/** What stands even if its transaction rolls back: mistakes in the text. */
export type ReplayNote =
  | Refusal
  /** A comment that takes the rest of its file. `nested` is a second opening within it. */
  | { kind: 'unclosed-comment'; site: Site; nested: Span | undefined; hidesReplication: boolean }
  | { kind: 'past-limit'; site: Site; problem: string }
  /** A migration's own UPDATE or DELETE that fails. `via` is the foreign key by which it reaches another `table`. */
  | {
      kind: 'blocked-write';
      site: Site;
      table: Table;
      action: 'update' | 'delete';
      block: WriteBlock;
      via: ForeignKey | undefined;
    }
  /** The span is the string of a CONNECTION clause; `secret` is the text to cut, where the literal is plain. */
  | { kind: 'password'; site: Site; secret: Span | undefined };

export type RefusalKind =
  | 'syntax'
  | 'version'
  | 'option'
  | 'publication'
  | 'subscription'
  | 'replica-identity'
  | 'transaction'
  | 'slot-after-write'
  | 'filter';

/** A statement that the server would reject. It changed nothing. */
export interface Refusal {
  kind: 'refusal';
  of: RefusalKind;
  site: Site;
  statement: Statement;
  /** The server's own message, in the words of the node's version. */
  error: string;
  /** The migration tool, where it refuses the statement before the server sees it. */
  refusedBy?: string;
  /** The server's DETAIL line. */
  detail?: string;
  /** What to do about it, as a sentence. */
  advice?: string;
  related?: { span: Span; message: string }[];
  /** Text changes that get the statement accepted, best first. */
  fixes?: TextFix[];
}

export type RefusalDetails = Pick<Refusal, 'refusedBy' | 'detail' | 'advice' | 'related' | 'fixes'>;

/** What a command throws. The SQLSTATE's name decides which EXCEPTION handlers catch it. */
export class Refused extends Error {
  constructor(
    readonly of: RefusalKind,
    readonly condition: string,
    readonly span: Span,
    error: string,
    readonly more: RefusalDetails = {},
  ) {
    super(error);
  }
}

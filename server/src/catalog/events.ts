import type { Statement } from '../sql/command';
import type { Span } from '../sql/source';
import type { Column, ColumnType, Listing, Publication, Site, Subscription, Table, UserType } from './model';
import type { WriteBlock } from './write-check';

/** What happened on the way that the final state no longer shows. A rollback takes its events back. */
export type CatalogEvent = { site: Site } & (
  | { kind: 'listing-lost'; listing: Listing; schema: string; name: string; cause: 'table-dropped' | 'column-dropped' }
  /** RENAME TO or SET SCHEMA; `schema` and `name` are the former ones. */
  | { kind: 'table-renamed'; table: Table; schema: string; name: string }
  | { kind: 'column-added' | 'column-dropped'; table: Table; column: Column }
  | { kind: 'column-renamed'; table: Table; column: Column; from: string }
  | { kind: 'column-retyped'; table: Table; column: Column; from: ColumnType | undefined }
  | { kind: 'enum-label-added'; type: UserType; label: string }
  | { kind: 'publication-created'; publication: Publication }
  /** Dropped or renamed away. `publication` is undefined after DROP ... IF EXISTS of one that the files never showed. */
  | { kind: 'publication-gone'; name: string; publication: Publication | undefined }
  | { kind: 'subscription-dropped'; subscription: Subscription }
  /** By `pg_create_logical_replication_slot` or `pg_drop_replication_slot`; undefined for what is not a constant. */
  | { kind: 'slot-created'; slot: string | undefined; plugin: string | undefined }
  | { kind: 'slot-dropped'; slot: string | undefined }
);

/** What stands even if its transaction rolls back: mistakes in the text. */
export type Remark =
  | Refusal
  | { kind: 'past-limit'; site: Site; problem: string }
  /** A migration's own UPDATE or DELETE that fails. */
  | { kind: 'blocked-write'; site: Site; table: Table; action: 'update' | 'delete'; block: WriteBlock }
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
  /** The server's DETAIL line. */
  detail?: string;
  /** What to do about it, as a sentence. */
  advice?: string;
  related?: { span: Span; message: string }[];
  /** Text changes that get the statement accepted, best first. */
  repairs?: Repair[];
}

export type RefusalDetails = Pick<Refusal, 'detail' | 'advice' | 'related' | 'repairs'>;

export interface Repair {
  title: string;
  /** It changes nothing but the fault. */
  isSafe: boolean;
  edits: { span: Span; text: string }[];
}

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

import type { QualifiedName } from '../../postgres/database-object';
import type { Side } from '../../postgres/sides';
import type { WalFacts } from '../../postgres/wal-holders';

/** What an audit reads beyond the catalogs and the servers' facts. */
export interface AuditEvidence {
  /** A server that is both sides counts as the publisher. */
  readonly wal: Readonly<Partial<Record<Side, WalFacts>>>;
  readonly failures: readonly WorkerFailure[];
  /** The tables that a subscription's role on the publisher cannot read whole. */
  readonly access: readonly TableAccess[];
  /** Set under `assumePublished`. */
  readonly preflight: PreflightFacts | undefined;
}

/** How a subscription of the subscriber was seen to fail. */
export type WorkerFailure = { readonly subscription: string } &
  /** Errors were counted during the watch. From 18 the server tells a key conflict from the others. */
  (
    | { readonly kind: 'apply'; readonly isKeyConflict: boolean }
    | { readonly kind: 'copy'; readonly tables: readonly QualifiedName[] }
    /** No worker lasted, and no error was counted. */
    | { readonly kind: 'no-worker'; readonly seconds: number }
    /** It is disabled, has `disable_on_error`, and has counted an error. */
    | { readonly kind: 'disabled' }
  );

export interface TableAccess extends QualifiedName {
  readonly subscription: string;
  readonly role: string;
  readonly mayUseSchema: boolean;
  readonly unreadableColumns: readonly string[];
  /** Row security applies to the role. A restrictive policy hides rows whatever other policy is added. */
  readonly rowSecurity: 'permissive' | 'restrictive' | null;
}

export interface PreflightFacts {
  /** The tables, sequences and materialized views that the patterns match. */
  readonly relations: readonly AssumedRelation[];
  readonly largeObjects: number;
  /** The publisher's extensions for which the subscriber's server has no files. */
  readonly unavailableExtensions: readonly string[];
}

export interface AssumedRelation extends QualifiedName {
  readonly kind: 'table' | 'unlogged table' | 'sequence' | 'materialized view';
}

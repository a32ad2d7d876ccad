import type { Name } from '../sql/command';
import type { Span } from '../sql/source';

/** A `-- replint-...` comment. The span is the whole comment. */
export type Directive = { span: Span } & (
  | { kind: 'node'; node: string; version: number | undefined }
  | { kind: 'ignore' | 'ignore-file'; rules: Name[] }
  /** The file is a whole catalog, so what it lacks is absent. */
  | { kind: 'snapshot' }
  /** `-- replint-server-version 17`: where a snapshot came from. A flag, a setting and replint.json outrank it. */
  | { kind: 'server-version'; version: number }
  /** `-- replint-subscription {"name": ..., "enabled": ..., "tables": [[schema, table], ...]}`, after its CREATE. */
  | { kind: 'subscription'; name: string; enabled: boolean; tables: [schema: string, table: string][] }
  | { kind: 'malformed'; problem: string }
);

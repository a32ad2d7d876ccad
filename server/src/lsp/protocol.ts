// What Replint adds to LSP. The server and the VS Code client both import this, so it holds no code of either.
import { type Location, RequestType } from 'vscode-languageserver-protocol';

/** The URI scheme of a pulled catalog: a read-only script of its own. */
export const AUDIT_SCHEME = 'replint-audit';

export interface LocateParams {
  kind: 'table' | 'identity' | 'filter';
  schema: string;
  table: string;
  /** For a filter: the publication that has it. */
  publication?: string;
}

/** Sent by the live panel, to link a verdict with the migration line behind it. Looks in files only. */
export const LocateRequest = new RequestType<LocateParams, Location | null, void>('replint/locate');

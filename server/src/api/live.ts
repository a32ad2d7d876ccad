// What the extension host runs itself, so that no password reaches the language server. It loads with the first command.
export type { Span } from '../base/source';
export { readRecording, type Recording, RECORDING_EXTENSION, writeRecording } from '../diagnosis/recording';
export { markdownReport } from '../diagnosis/report/markdown';
export { replay } from '../diagnosis/tracker';
export { readText } from '../disk/read';
export { createFiles, replaceFile } from '../disk/write';
export { type EditorSettings, readSettings } from '../ide/settings';
export { type Audit, auditServers } from '../live/audit/audit';
export { SideError } from '../live/connection/error';
export { labelOf, splitSecrets, type Target, type Targets } from '../live/connection/target';
export { HISTORY_SECONDS, Monitor } from '../live/monitor';
export type { PairOptions } from '../live/pair';
export { type LiveReport, liveScript } from '../live/report';
export { splitPlannerFor } from '../live/split';
export { testConnection } from '../live/test-connection';
export { CONFIG_NAME } from '../project/config/schema';
export type { Finding } from '../review/finding';

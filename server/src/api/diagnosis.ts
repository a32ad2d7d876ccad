// Verdicts and steps as data and as words. The webview imports this too, so nothing behind it may import Node.
export { groupBy } from '../base/collections';
export * from '../base/units';
export { capitalized, listOf, plural } from '../base/wording';
export { isLossy, type Step } from '../changes/step';
export { isShort, stepHeading } from '../changes/step-text';
export * from '../diagnosis/diagnosis';
export { describeFigures } from '../diagnosis/figures-text';
export { groupByCause } from '../diagnosis/groups';
export { isAboutThePair, newNotices, streamTitle } from '../diagnosis/report/wording';
export { scriptOf } from '../diagnosis/steps';
export type * from '../ide/runbook';
export * from '../postgres/sides';
export type { WalHolder } from '../postgres/wal-holders';
export type { Severity } from '../rules/rule';

// Verdicts as data and as words. The webview imports this too, so nothing behind it may import Node.
export * from '../base/units';
export { plural } from '../base/wording';
export * from '../diagnosis/diagnosis';
export { describeFigures } from '../diagnosis/figures-text';
export * from '../postgres/sides';
export type { Severity } from '../rules/rule';

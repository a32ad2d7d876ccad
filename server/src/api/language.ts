// What the extension needs to speak with the language server. It loads at activation, so it stays light.
export * from '../ide/protocol';
export { findingRemark, fixRunbook, type ScriptWriter, splitRunbook } from '../ide/runbooks';
export { describeObject } from '../postgres/database-object';
export { quoteName, quoteQualified } from '../postgres/quote';
export { askAndPlan, type SplitDialogue } from '../split/ask-and-plan';
export { waysProblem } from '../split/ways';

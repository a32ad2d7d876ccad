// What the extension needs to speak with the language server. It loads at activation, so it stays light.
export * from '../ide/protocol';
export { describeObject } from '../postgres/database-object';
export { quoteName, quoteQualified } from '../postgres/quote';
export { askAndPlan } from '../split/dialogue';
export { waysProblem } from '../split/ways';

import { listOf, plural } from '../../base/wording';
import { lossyStep, runStep, type Step } from '../../changes/step';
import { quoteName } from '../../postgres/quote';
import type { Advice } from '../diagnosis';
import type { PublisherFacts, RiskyFilter } from '../facts';
import { formatTable } from '../figures-text';
import { isSameTable } from '../verdicts/stream';
import { offer } from './advice';
import { olderPublicationAdvice } from './older-publication';
import { refillAdvice } from './refill';
import { onceForSet, type RefillSet } from './refill-set';

/** These filters, and those beside them on the same tables that can be repaired without changing what they send. */
export function withSiblings({ riskyFilters }: PublisherFacts, own: readonly RiskyFilter[]): RiskyFilter[] {
  const isSibling = ({ table, repair, leavesRowsOut }: RiskyFilter): boolean =>
    repair !== null && !leavesRowsOut && own.some((each) => isSameTable(each.table, table));
  return riskyFilters.filter((filter) => own.includes(filter) || isSibling(filter));
}

function repairSteps(filters: readonly RiskyFilter[]): Step[] {
  if (filters.length === 0) return [];
  const statements = filters.map(({ repair }) => repair?.replace(/^BEGIN;\n|\nCOMMIT;$/g, ''));
  const sql = `BEGIN;\n${statements.join('\n')}\nCOMMIT;`;
  const replaced = `${plural(filters.length, 'filter')} by ${filters.length > 1 ? 'ones' : 'one'} that cannot fail`;
  return [
    filters.some(({ leavesRowsOut }) => leavesRowsOut)
      ? lossyStep('skips', 'publisher', sql, `the rows that raise the error are not sent. This replaces ${replaced}.`)
      : runStep('publisher', sql, `Replaces ${replaced}. Each passes the same rows as before.`),
  ];
}

function describe(filters: readonly RiskyFilter[]): string {
  const names = (words: readonly string[]): string => listOf([...new Set(words)]);
  const publications = names(filters.map(({ publication }) => quoteName(publication)));
  return `the filter${filters.length > 1 ? 's' : ''} of ${publications} on ${names(filters.map(({ table }) => formatTable(table)))}`;
}

/** Advice without steps, where Replint cannot write or run the repair. */
function repairByHand(
  { isStandby }: PublisherFacts,
  filters: readonly RiskyFilter[],
  then: string,
): Advice | undefined {
  const manual = isStandby ? filters : filters.filter(({ repair }) => repair === null);
  if (manual.length === 0) return undefined;
  const where = isStandby ? ' Do it on the primary, where replint audit gives the steps.' : '';
  return { text: `Rewrite ${describe(manual)} so that no row raises an error.${where} ${then}` };
}

/** `why` follows the request. A repair that leaves rows out is recommended only where it is needed. */
export function repairAdvice(
  publisher: PublisherFacts,
  filters: readonly RiskyFilter[],
  why: string,
  isNeeded: boolean,
): Advice {
  const isRecommended = isNeeded || !filters.some(({ leavesRowsOut }) => leavesRowsOut);
  return (
    repairByHand(publisher, filters, why) ??
    offer('repair-filters', `Repair ${describe(filters)}. ${why}`, repairSteps(filters), isRecommended)
  );
}

function repairsFor({ publisher, subscriptions }: RefillSet): RiskyFilter[] {
  const isRead = ({ publication }: RiskyFilter): boolean =>
    subscriptions.some(({ publications }) => publications.includes(publication));
  return withSiblings(publisher, publisher.riskyFilters.filter(isRead));
}

/** For subscriptions that have missed changes. A filter that can fail would break the copy, so it is repaired first. */
export function missedRowsAdvice(set: RefillSet, isCertain: boolean): Advice[] {
  return onceForSet(set, `missed ${String(isCertain)}`, () => {
    const repairs = repairsFor(set).filter(
      ({ repair, leavesRowsOut }) => repair && !leavesRowsOut && !set.publisher.isStandby,
    );
    return refillAdvice(set, { rows: 'all', isCertain, first: repairSteps(repairs), repairs }).filter(
      ({ remedy }) => remedy,
    );
  });
}

/** The whole way back for subscriptions whose walsenders fail. Each remedy starts by repairing the filters. */
export function recoveryAdvice(set: RefillSet, isCertain: boolean): Advice[] {
  return onceForSet(set, `stalled ${String(isCertain)}`, () => writeRecovery(set, isCertain));
}

function writeRecovery(set: RefillSet, isCertain: boolean): Advice[] {
  const { publisher } = set;
  const repairs = repairsFor(set);
  const byHand = repairByHand(publisher, repairs, 'Then diagnose again, for the steps that bring back every row.');
  if (byHand) return [byHand];
  const first = repairSteps(repairs);
  const why = `Repairing ${describe(repairs)} protects only later changes, so each way below does that first and then brings back every row.`;
  return [
    ...(repairs.length > 0 ? [{ text: why }] : []),
    ...(set.tables ? [olderPublicationAdvice(set, first)] : []),
    ...refillAdvice(set, { rows: 'changed', isCertain, first, repairs }),
  ];
}

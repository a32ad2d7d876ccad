import { groupBy } from '../../base/collections';
import { applyEdits } from '../../base/edits';
import type { RiskyFilter } from '../../diagnosis/facts';
import { quoteName, quoteQualified } from '../../postgres/quote';
import { findGap } from '../../replication/filters/gap';
import { filtersInEffect, type RowFilter } from '../../replication/filters/row-filter';
import type { Finding } from '../../review/finding';
import { type Review, reviewText } from '../../review/workspace';
import { isSymbol, isWord, tokenize } from '../../sql/lexer';
import { loadParser } from '../../sql/parser';
import { type FilterScript, pullFilters } from '../audit/pull/filtered-tables';
import type { Session } from '../connection/session';

const RULES_THAT_STALL = ['filter-abs-overflow', 'filter-can-fail'];
/** A filter can fail in several places, and each fix mends one. */
const MOST_FIXES = 10;

/** Runs the publisher's row filters through the rules that check migrations. */
export class FilterReview {
  #reviewed = '[]';
  #risky: RiskyFilter[] = [];

  constructor(private readonly session: Session) {}

  async riskyFilters(): Promise<RiskyFilter[]> {
    const { version } = this.session;
    const scripts = version < 15 ? [] : await pullFilters(this.session);
    if (JSON.stringify(scripts) !== this.#reviewed) {
      await loadParser();
      const byTable = groupBy(scripts, ({ table }) => JSON.stringify(table));
      this.#risky = [...byTable.values()].flatMap((siblings) => reviewSiblings(siblings, version));
      this.#reviewed = JSON.stringify(scripts);
    }
    return this.#risky;
  }
}

function reviewSiblings(scripts: readonly FilterScript[], pgVersion: number): RiskyFilter[] {
  const risky = scripts.flatMap((script) => {
    const first = firstStall(reviewText(script.sql, { pgVersion }));
    return first ? { script, first, repaired: repair(script.sql, pgVersion) } : [];
  });
  const filters = risky.map(({ repaired }) => repaired?.filters ?? []);
  const coversTable = risky.length > 1 && filters.every((own) => own.length > 0) && findGap(filters) === 'none';
  return risky.map(({ script: { publication, table }, first: { rule, message }, repaired }) => {
    const common = { publication, table, rule, message };
    if (!repaired) return { ...common, repair: null };
    const { statement, condition } = lastStatementOf(repaired.sql);
    // SET TABLE would drop the publication's other tables.
    const drop = `ALTER PUBLICATION ${quoteName(publication)} DROP TABLE ONLY ${quoteQualified(table.schema, table.name)};`;
    return {
      ...common,
      repair: `BEGIN;\n${drop}\n${statement}\nCOMMIT;`,
      repairedSql: condition,
      leavesRowsOut: repaired.leavesRowsOut,
      coversTable,
    };
  });
}

function firstStall({ findings }: Review): Finding | undefined {
  return findings.find(({ rule }) => RULES_THAT_STALL.includes(rule));
}

interface Repaired {
  readonly sql: string;
  readonly filters: readonly RowFilter[];
  readonly leavesRowsOut: boolean;
}

/** Applies the rules' own fixes until the filter cannot fail. Undefined if some fault has none. */
function repair(script: string, pgVersion: number): Repaired | undefined {
  const { start } = lastStatementOf(script);
  let [sql, leavesRowsOut] = [script, false];
  for (let fixes = 0; fixes <= MOST_FIXES; fixes++) {
    const review = reviewText(sql, { pgVersion });
    const stall = firstStall(review);
    if (!stall) {
      const listed = review.topologies.flatMap((topology) => [...topology.derive(filtersInEffect).values()].flat());
      return { sql, leavesRowsOut, filters: listed.map(({ filter }) => filter) };
    }
    const inFilter = stall
      .fixes()
      .filter(({ edits }) => edits.length && edits.every(({ span }) => span.start >= start));
    // The unsafe fix of an overflow moves rows between subscriptions. The others only leave out the rows that fail.
    const fix =
      inFilter.find(({ safety }) => safety === 'safe') ?? (stall.rule === 'filter-can-fail' ? inFilter[0] : undefined);
    if (!fix) return undefined;
    leavesRowsOut ||= fix.safety !== 'safe';
    sql = applyEdits(sql, fix.edits);
  }
  return undefined;
}

/** The statement that adds the table to its publication, and the filter in it. */
function lastStatementOf(script: string): { start: number; statement: string; condition: string } {
  const tokens = tokenize(script).slice(0, -1);
  const own = tokens.slice(tokens.findLastIndex((token) => isSymbol(token, ';')) + 1);
  const start = own[0]?.start ?? 0;
  const where = own.find((token) => isWord(token, 'where'));
  return { start, statement: script.slice(start), condition: script.slice(where?.end, own.at(-1)?.end).trim() };
}

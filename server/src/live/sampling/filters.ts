import { applyEdits } from '../../base/edits';
import type { RiskyFilter } from '../../diagnosis/samples';
import { quoteName, quoteQualified } from '../../postgres/quote';
import { reviewText } from '../../review/workspace';
import { loadParser } from '../../sql/parser';
import { type FilterScript, pullFilters } from '../audit/pull/filtered-tables';
import { LOCK_NOT_AVAILABLE } from '../catalog-sql';
import type { Session } from '../connection/session';

const RULES_THAT_STALL = ['filter-abs-overflow', 'filter-can-fail'];

/** Runs the publisher's row filters through the rules that check migrations. */
export class FilterReview {
  #reviewed = '[]';
  #risky: RiskyFilter[] = [];

  constructor(private readonly session: Session) {}

  async riskyFilters(): Promise<RiskyFilter[]> {
    if (this.session.version < 15) return [];
    // Printing a filter locks its table. While a migration holds that, the last answer stands.
    const scripts = await pullFilters(this.session).catch((error: unknown) => {
      if ((error as { code?: string }).code !== LOCK_NOT_AVAILABLE) throw error;
    });
    if (scripts && JSON.stringify(scripts) !== this.#reviewed) {
      await loadParser();
      this.#risky = scripts.flatMap((script) => review(script, this.session.version));
      this.#reviewed = JSON.stringify(scripts);
    }
    return this.#risky;
  }
}

function review({ publication, table, sql }: FilterScript, pgVersion: number): RiskyFilter[] {
  const lastStatement = sql.lastIndexOf('\n') + 1;
  const findings = reviewText(sql, { pgVersion }).findings.filter(({ rule }) => RULES_THAT_STALL.includes(rule));
  const [first] = findings;
  if (!first) return [];
  const fix = findings.length === 1 ? first.fixes().find(({ safety }) => safety === 'safe') : undefined;
  const isInFilter = fix?.edits.length && fix.edits.every(({ span }) => span.start >= lastStatement);
  // SET TABLE would drop the publication's other tables.
  const repair = isInFilter
    ? `BEGIN;\nALTER PUBLICATION ${quoteName(publication)} DROP TABLE ONLY ${quoteQualified(table.schema, table.name)};\n${applyEdits(sql, fix.edits).slice(lastStatement)}\nCOMMIT;`
    : null;
  return [{ publication, table, rule: first.rule, message: first.message, repair }];
}

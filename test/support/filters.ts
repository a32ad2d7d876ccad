import { expect, test } from 'vitest';
import { type RowFilter, rowFilterOf } from '../../server/src/replication/filters/row-filter';
import { reviewText } from '../../server/src/review/workspace';
import type { RuleInfo } from '../../server/src/rules/rule';
import { ruleTester } from './rule-tester';

/** How many random inputs a test tries. REPLINT_FILTER_RUNS multiplies it. */
export const runs = (usual: number) => Math.ceil(usual * Number(process.env.REPLINT_FILTER_RUNS ?? 1));

export const publication = (filter: string, name = 'p') =>
  `CREATE PUBLICATION ${name} FOR TABLE t WHERE (${filter}) WITH (publish = 'insert');`;

/** A split of table t with one subscription for each filter. */
export function splitSql(schema: string, filters: readonly string[]): string {
  return [
    schema,
    ...filters.map((filter, at) => publication(filter, `p${at}`)),
    '-- replint-node subscriber',
    schema,
    ...filters.map((_, at) => `CREATE SUBSCRIPTION s${at} CONNECTION 'host=publisher' PUBLICATION p${at};`),
  ].join('\n');
}

/** The publisher's table t with one listing for each filter. */
export function publicationTablesOf(schema: string, filters: readonly string[], pgVersion?: number) {
  const sql = [schema, ...filters.map((filter, at) => publication(filter, `p${at}`))].join('\n');
  const { topologies, findings } = reviewText(sql, { pgVersion });
  const catalog = topologies[0]!.catalogs[0]!;
  const table = catalog.table('public', 't')!;
  const publicationTables = table.publicationTables.values();
  if (publicationTables.length < filters.length)
    throw new Error(`Refused: ${findings.map(({ message }) => message)}\n${sql}`);
  return { catalog, table, stored: publicationTables.map(({ filter }) => filter!) };
}

export function rowFiltersOf(schema: string, filters: readonly string[], pgVersion?: number): RowFilter[] {
  const { catalog, table, stored } = publicationTablesOf(schema, filters, pgVersion);
  return stored.map((filter) => rowFilterOf(filter, table, catalog));
}

/** Turns each «part» of the SQL into the line of carets that the rule tester reads, with one message for each. */
export function underlined(sql: string, ...messages: string[]): string {
  let count = 0;
  return sql.replace(/^(.*)«(.*)»(.*)$/gm, (_, before: string, part: string, after: string) => {
    const message = messages[Math.min(count++, messages.length - 1)] ?? '';
    return `${before}${part}${after}\n${'--'.padEnd(before.length)}${'^'.repeat(part.length)} ${message}`;
  });
}

/** Declares tests of one rule on single filters of table t. */
export function filterTester(rule: RuleInfo, schema: string) {
  const tester = ruleTester(rule, schema);
  return {
    ...tester,
    /** Each row is a filter with its «finding», a part of the message, and the filter as the first fix leaves it. */
    reportsEach(rows: [filter: string, message: string, fixed?: string][], options: { versions?: number[] } = {}) {
      for (const [marked, message, fixed] of rows) {
        const filter = marked.replace(/[«»]/g, '');
        tester.reports(filter, underlined(publication(marked), message), options);
        if (fixed) tester.fixes(filter, publication(filter), publication(fixed), options);
      }
    },
    acceptsEach(filters: string[], options: { versions?: number[] } = {}) {
      for (const filter of filters) tester.accepts(filter, publication(filter), options);
      // A look-alike that the server refuses would pass for the wrong reason.
      test('the look-alikes are valid filters', () => {
        expect(publicationTablesOf(schema, filters, options.versions?.[0]).stored).toHaveLength(filters.length);
      });
    },
  };
}

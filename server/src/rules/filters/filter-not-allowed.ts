import type { Rule } from '../rule';
import { refusalReports } from '../statements/refusals';

export const filterNotAllowed: Rule = {
  id: 'filter-not-allowed',
  severity: 'error',
  summary: 'A row filter holds something that the server refuses in one.',
  page: {
    problem: `A filter may use only the table's own columns, constants, and built-in types, operators, collations and immutable
functions. The server checks it after typing, so casts that nobody wrote count too.

| refused | examples |
| --- | --- |
| User-defined types | any mention of an enum, domain, composite or \`citext\` column, even under a cast |
| Created and mutable functions | your own \`IMMUTABLE\` function, \`now()\`, \`concat()\`, \`extract\` of a \`timestamptz\` |
| Casts through text | \`id::text\`, \`(payload ->> 'n')::int\` |
| Array coercion | \`IN\` with two or more constants on a \`varchar\` |
| Other syntax | subqueries, \`current_date\`, subscripts, system columns, aggregates |

The rule also reports ordinary errors in a filter: a missing column, no such function or operator, a literal that its
type cannot read. Where the files do not show a column's type, it is silent on whatever depends on that type.`,
    remedy: `| instead of | write |
| --- | --- |
| \`country IN ('se', 'no')\` on a \`varchar\` | \`country::text IN ('se', 'no')\` |
| \`hashtext(id::text)\` | \`hashint8(id)\`, \`uuid_hash(id)\` |
| \`(payload ->> 'n')::int = 7\` | \`payload ->> 'n' = '7'\` |
| \`extract(year FROM at)\` on a \`timestamptz\` | \`extract(year FROM at AT TIME ZONE 'UTC')\` |
| a call of your own function | its body |

For anything else, keep the value in a column of a built-in type and filter on that. A moving window such as
\`now() - interval '30 days'\` cannot be a filter at all: a row is tested when it changes, and never again.`,
    example: {
      bad: `CREATE TABLE shops (country varchar(2), id int, PRIMARY KEY (country, id));
CREATE PUBLICATION nordics FOR TABLE shops WHERE (country IN ('se', 'no'));`,
      good: `CREATE TABLE shops (country varchar(2), id int, PRIMARY KEY (country, id));
CREATE PUBLICATION nordics FOR TABLE shops WHERE (country::text IN ('se', 'no'));`,
    },
    manual: 'logical-replication-row-filter.html',
  },

  check: (topology) => refusalReports(topology, 'filter'),
};

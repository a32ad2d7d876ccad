import { capitalized } from '../../base/wording';
import { displayName } from '../../catalog/model/catalog';
import type { Site } from '../../catalog/model/objects';
import { anchorFor, buildFixes, type Remedy } from '../../changes/change';
import { quoteName, quoteQualified } from '../../postgres/quote';
import { type FailedLookup, failedLookups } from '../../replication/apply-lookups';
import { blame } from '../blame';
import type { Rule } from '../rule';
import { subscriptionOf } from '../wording';

const example = (log: string): string => `
CREATE TABLE sales (id bigint PRIMARY KEY);
CREATE PUBLICATION shop FOR TABLE sales;
-- replint-node reports
CREATE TABLE sales (id bigint PRIMARY KEY);
CREATE TABLE arrivals (sale_id bigint);
CREATE FUNCTION note_sale() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO ${log} VALUES (NEW.id); RETURN NULL; END $$;
CREATE TRIGGER note AFTER INSERT ON sales FOR EACH ROW EXECUTE FUNCTION note_sale();
ALTER TABLE sales ENABLE REPLICA TRIGGER note;
CREATE SUBSCRIPTION shop CONNECTION 'host=publisher' PUBLICATION shop;`;

export const applySearchPath: Rule = {
  id: 'apply-search-path',
  severity: 'warning',
  summary: 'A function that runs when changes are applied names an object without its schema.',
  page: {
    problem: `
The workers of a subscription run with an empty search path, whatever the role or the database sets. A function that works
in every other session then fails with \`relation "t" does not exist\`, and the subscription retries that change for ever.

A worker runs the triggers that are enabled \`ALWAYS\` or \`REPLICA\`, the functions in CHECK constraints, domains, indexes
and generated columns, and the defaults of columns that the publisher does not send. The rule reads their SQL or PL/pgSQL, and
that of the functions they call, for tables, sequences, functions and types. An ordinary trigger does not fire on apply,
and a \`BEGIN ATOMIC\` body is bound when it is created.`,
    remedy: `
Write each name with its schema, or give the function a path of its own with \`SET search_path\`. A stalled subscription
then goes on by itself. \`CREATE OR REPLACE FUNCTION\` resets that setting, so repeat it there.`,
    example: { bad: example('arrivals'), good: example('public.arrivals') },
    manual: 'logical-replication-architecture.html',
  },

  *check(topology) {
    for (const lookup of failedLookups(topology)) {
      const { call, routine, name } = lookup;
      const { link, table, caller } = call;
      const own = `${quoteName(routine.name)}()`;
      const { site, related } = blame(
        { site: { ...routine.defined, span: name.span }, message: 'The name has no schema here', isRoot: true },
        { site: call.site, message: `${capitalized(caller)} runs on apply from here on`, isContext: true },
        { site: link.subscription.created, message: 'The subscription is created here', isContext: true },
      );
      const path = routine.searchPath ? "that function's search path lacks it" : 'apply has an empty search path';
      yield {
        at: site.span,
        message:
          `${capitalized(subscriptionOf(link))} will stall when ${caller} of ${displayName(table)} runs: ` +
          `${own} names ${quoteName(name.name)} without its schema, and ${path}.`,
        help: `Write the name with its schema, or give ${own} a search path of its own.`,
        related,
        object: { kind: 'function', schema: routine.schema.name, name: routine.name },
        fixes: () => buildFixes(topology, [setPath(lookup, site)]),
      };
    }
  },
};

function setPath({ call, routine, schemas }: FailedLookup, site: Site): Remedy {
  const path = [...schemas.map(quoteName), 'pg_temp'].join(', ');
  const { definition, defined, pathSet } = routine;
  const name = quoteQualified(routine.schema.name, routine.name) + (definition.parameters.length === 0 ? '()' : '');
  const sql = `ALTER ROUTINE ${name} SET search_path = ${path};`;
  const why = 'The function finds its objects whoever runs it. A stalled worker gets on at its next try.';
  const after = anchorFor(site, defined, pathSet);
  const title = `Set the search path of ${quoteName(routine.name)}() to ${path}`;
  return { title, safety: 'unsafe', changes: [{ node: call.catalog.node, sql, why, after }] };
}

import { doStatement } from '../plpgsql';
import type { Step } from '../step';
import { transfer } from './transfer';

const PAGE_BYTES = "current_setting('block_size')::bigint / 4";

/** The statements that make each large object anew, in their order. */
const STATEMENTS = [
  "SELECT 0, format('SELECT lo_unlink(oid) FROM pg_largeobject_metadata WHERE oid = %s', oid) FROM pg_largeobject_metadata",
  "SELECT 1, format('SELECT lo_create(%s)', oid) FROM pg_largeobject_metadata",
  `SELECT 2, format('SELECT lo_put(%s, %s, %L)', loid, pageno * ${PAGE_BYTES}, data) FROM pg_largeobject`,
  "SELECT 3, format('ALTER LARGE OBJECT %s OWNER TO %s', oid, lomowner::regrole) FROM pg_largeobject_metadata",
  "SELECT 4, format('GRANT %s ON LARGE OBJECT %s TO %s', privilege_type, oid, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END) FROM pg_largeobject_metadata, aclexplode(lomacl)",
];

/** Copies every large object with its number, owner and grants. `replaces` says that the subscriber has some already. */
export function copyLargeObjects(replaces: boolean): Step[] {
  return transfer({
    name: 'large_objects',
    what: 'the large objects',
    query: STATEMENTS.join(' UNION ALL '),
    columns: 'phase int, statement text',
    statements: [
      doStatement(`DECLARE
  command text;
BEGIN
  FOR command IN SELECT statement FROM replint_moved ORDER BY phase LOOP
    EXECUTE command;
  END LOOP;
END`),
    ],
    destroys: replaces,
    why: replaces
      ? "puts the publisher's large objects in place of those with the same numbers."
      : 'Makes the large objects, with their numbers, owners and grants.',
  });
}

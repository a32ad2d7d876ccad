import { doStatement } from '../plpgsql';

/**
 * Empties a subscriber's tables once `checks` have passed. `declarations` start with DECLARE, and give their oids as
 * `tables`. TRUNCATE refuses a table that a foreign key from outside points at. A replica's DELETE neither checks nor
 * cascades.
 */
export function emptyTables(declarations: string, ...checks: string[]): string {
  return doStatement(`${declarations}
  targets text[] := ARRAY(SELECT CASE relkind WHEN 'p' THEN '' ELSE 'ONLY ' END || oid::regclass
    FROM pg_class WHERE oid = ANY (tables));
  target text;
BEGIN
  ${[...checks, `IF targets <> '{}' THEN`].join('\n  ')}
    EXECUTE 'TRUNCATE ' || array_to_string(targets, ', ');
  END IF;
EXCEPTION WHEN feature_not_supported THEN
  SET LOCAL session_replication_role = replica;
  FOREACH target IN ARRAY targets LOOP
    EXECUTE 'DELETE FROM ' || target;
  END LOOP;
END`);
}

import { quoteLiteral } from '../../postgres/quote';
import { doStatement } from '../plpgsql';

/**
 * Lets a transaction write to these tables as the apply worker does, with no trigger, rule or foreign key acting. That
 * takes a right which an owner on a managed service may lack, and does not need where nothing would act.
 */
export function writeAsReplica(tables: readonly string[]): string {
  return doStatement(`DECLARE
  tables regclass[] := ARRAY[${tables.map(quoteLiteral).join(', ')}];
BEGIN
  SET LOCAL session_replication_role = replica;
EXCEPTION WHEN insufficient_privilege THEN
  IF EXISTS (SELECT FROM pg_class WHERE (relhastriggers OR relhasrules)
      AND oid = ANY (tables || ARRAY(SELECT relid FROM unnest(tables) t, pg_partition_tree(t)))) THEN
    RAISE 'Triggers or foreign keys would act on these rows. Use a role that may set session_replication_role.';
  END IF;
END`);
}

import { CPU_HELPER } from '../../diagnosis/cpu-helper';
import type { SessionFacts } from '../../diagnosis/samples';
import type { Session } from '../connection/session';

// Only a superuser's SECURITY DEFINER function is called: any other could be a stranger's code, run with our rights.
const ACCESS = `SELECT current_user AS user, current_database() AS database,
  pg_has_role('pg_read_all_stats', 'USAGE') AS "seesWaits",
  CASE
    WHEN pg_has_role('pg_read_server_files', 'USAGE')
      AND has_function_privilege('pg_read_file(text, bigint, bigint, boolean)', 'EXECUTE') THEN 'direct'
    WHEN EXISTS (
      SELECT FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace JOIN pg_roles r ON r.oid = p.proowner
      WHERE n.nspname = 'replint' AND p.proname = 'schedstat' AND p.proargtypes = '23' AND p.prosecdef AND r.rolsuper
        AND has_schema_privilege(n.oid, 'USAGE') AND has_function_privilege(p.oid, 'EXECUTE')) THEN 'helper'
    ELSE 'denied'
  END AS "cpuSource"`;

/** Who the session is, and what it may see. */
export async function readSessionFacts(session: Session): Promise<SessionFacts> {
  const access = await session.queryRow<Omit<SessionFacts, 'label' | 'version'>>(ACCESS);
  const facts = { label: session.label, version: session.version, ...access };
  if (facts.cpuSource === 'denied') return facts;
  const own =
    facts.cpuSource === 'direct'
      ? `pg_read_file('/proc/self/schedstat', 0, 4096, true)`
      : `${CPU_HELPER}(pg_backend_pid())`;
  // A kernel that keeps no such statistics writes zeros.
  const { works } = await session.queryRow<{ works: boolean | null }>(`SELECT ${own} !~ '^0 0 0' AS works`);
  return works ? facts : { ...facts, cpuSource: 'unsupported' };
}

import { CPU_HELPER } from '../../diagnosis/cpu-helper';
import type { SessionFacts } from '../../diagnosis/facts';
import { THIS_DATABASE } from '../catalog-sql';
import type { Evidence } from '../evidence';
import { jsonArray, jsonObject } from './sql';

// Only a superuser's SECURITY DEFINER function is called: any other could be a stranger's code, run with our rights.
const ACCESS = `SELECT current_user AS user, current_database() AS database, pg_is_in_recovery() AS "isStandby",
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

const SYSTEM_ID = 'SELECT system_identifier::text AS id FROM pg_control_system()';

const SUBSCRIPTION = jsonObject({
  name: 'subname',
  slot: 'subslotname',
  publications: 'subpublications',
  isReceiving: 'EXISTS (SELECT FROM pg_stat_get_subscription(s.oid) WHERE received_lsn IS NOT NULL)',
});

const ENDS = `SELECT ARRAY(SELECT pubname::text FROM pg_publication ORDER BY 1) AS publications,
  ${jsonArray(
    `${jsonObject({ name: 'slot_name', database: 'database' })} ORDER BY slot_name`,
    `pg_replication_slots WHERE slot_type = 'logical' AND NOT temporary`,
  )} AS slots,
  ${jsonArray(`${SUBSCRIPTION} ORDER BY subname`, `pg_subscription s WHERE subdbid = ${THIS_DATABASE}`)} AS subscriptions`;

/** Who the session is, where it is, and what it may see. */
export async function readSessionFacts(evidence: Evidence): Promise<SessionFacts> {
  const { session } = evidence;
  const access = await session.queryRow<Omit<SessionFacts, 'label' | 'version'>>(ACCESS);
  const [system] = (await evidence.rows<{ id: string }>('the system identifier', SYSTEM_ID)) ?? [];
  const [ends] = (await evidence.rows<SessionFacts['ends']>('whether the two sides are a pair', ENDS)) ?? [];
  const cpuSource = (await hasNoCpuTimes(evidence, access.cpuSource)) ? 'unsupported' : access.cpuSource;
  return { label: session.label, version: session.version, ...access, cpuSource, systemId: system?.id ?? null, ends };
}

async function hasNoCpuTimes(evidence: Evidence, source: SessionFacts['cpuSource']): Promise<boolean> {
  if (source === 'denied') return false;
  const own =
    source === 'direct' ? `pg_read_file('/proc/self/schedstat', 0, 4096, true)` : `${CPU_HELPER}(pg_backend_pid())`;
  // A kernel that keeps no such statistics writes zeros.
  const ask = (): Promise<{ works: boolean | null }> => evidence.session.queryRow(`SELECT ${own} !~ '^0 0 0' AS works`);
  return !(await evidence.read('/proc', ask))?.works;
}

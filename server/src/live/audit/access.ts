import { quoteName } from '../../postgres/quote';
import type { TableAccess } from '../../rules/server/evidence';
import type { OpenDatabase } from '../pair';
import { THIS_DATABASE } from '../catalog-sql';
import { IS_USER_SCHEMA } from './pull/queries';

const POLICIES = `SELECT FROM pg_policy WHERE polrelid = c.oid AND polcmd IN ('r', '*')
  AND EXISTS (SELECT FROM unnest(polroles) AS grantee WHERE grantee = 0 OR pg_has_role(r.oid, grantee, 'USAGE'))`;

// The setting for the role in this database outranks the role's, and that the database's.
const ROW_SECURITY_IS_OFF = `coalesce((
  SELECT NOT split_part(setting, '=', 2)::boolean FROM pg_db_role_setting, unnest(setconfig) AS setting
  WHERE setting ^@ 'row_security=' AND setrole IN (0, r.oid) AND setdatabase IN (0, ${THIS_DATABASE})
  ORDER BY setrole DESC, setdatabase DESC LIMIT 1), false)`;

/** The tables that the role in $1 cannot read whole. Any role may ask this. */
const LIMITED_TABLES = `
  SELECT * FROM (
    SELECT n.nspname AS schema, c.relname AS name, has_schema_privilege(r.oid, n.oid, 'USAGE') AS "mayUseSchema",
      ARRAY(SELECT attname::text FROM pg_attribute
        WHERE NOT has_table_privilege(r.oid, c.oid, 'SELECT') AND attrelid = c.oid AND attnum > 0 AND NOT attisdropped
          AND NOT has_column_privilege(r.oid, c.oid, attnum, 'SELECT')) AS "unreadableColumns",
      CASE
        WHEN NOT c.relrowsecurity OR r.rolbypassrls OR ${ROW_SECURITY_IS_OFF}
          OR pg_has_role(r.oid, c.relowner, 'USAGE') AND NOT c.relforcerowsecurity THEN NULL
        WHEN EXISTS (${POLICIES} AND NOT polpermissive AND pg_get_expr(polqual, polrelid) <> 'true') THEN 'restrictive'
        WHEN NOT EXISTS (${POLICIES} AND polpermissive AND pg_get_expr(polqual, polrelid) = 'true') THEN 'permissive'
      END AS "rowSecurity"
    FROM pg_roles r, pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE r.rolname = $1 AND NOT r.rolsuper AND c.relkind IN ('r', 'p') AND ${IS_USER_SCHEMA}
  ) AS access WHERE NOT "mayUseSchema" OR "unreadableColumns" <> '{}' OR "rowSecurity" IS NOT NULL`;

const ROW_SECURITY = 'SELECT FROM pg_class WHERE relrowsecurity LIMIT 1';

/** A connection string is never read, so a subscription's role is known only while its walsender runs. */
export async function readAccess({ session, refusals, facts, readers }: OpenDatabase): Promise<TableAccess[]> {
  type Limits = Omit<TableAccess, 'subscription' | 'role'>[];
  const byRole = new Map<string, Limits | undefined>();
  const access: TableAccess[] = [];
  for (const { name: subscription, slot, tables } of readers) {
    const pid = facts.slots?.find(({ name }) => name === slot)?.pid;
    const role = facts.walsenders?.find((walsender) => walsender.pid === pid)?.role;
    if (role === undefined) {
      const isAtStake = tables.some(({ copy }) => copy === 'pending') || (await session.query(ROW_SECURITY)).length > 0;
      if (isAtStake)
        refusals.skip(`what the role of subscription ${quoteName(subscription)} may read`, 'it is not connected');
      continue;
    }
    if (!byRole.has(role)) {
      const read = (): Promise<Limits> => session.query(LIMITED_TABLES, [role]);
      byRole.set(role, await refusals.attempt("what the subscriptions' roles may read", read));
    }
    for (const table of byRole.get(role) ?? []) access.push({ ...table, subscription, role });
  }
  return access;
}

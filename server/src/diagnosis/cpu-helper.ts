import { quoteName } from '../postgres/quote';

export const CPU_HELPER = 'replint.schedstat';

/** For a superuser to run. It shows a role three scheduler counters of a process, and no other file. */
export function cpuHelperSql(role: string): string {
  return `CREATE SCHEMA IF NOT EXISTS replint;
CREATE OR REPLACE FUNCTION ${CPU_HELPER}(pid integer) RETURNS text
  LANGUAGE sql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp
  AS $$ SELECT pg_read_file('/proc/' || pid || '/schedstat', 0, 4096, true) $$;
REVOKE ALL ON FUNCTION ${CPU_HELPER}(integer) FROM PUBLIC;
GRANT USAGE ON SCHEMA replint TO ${quoteName(role)};
GRANT EXECUTE ON FUNCTION ${CPU_HELPER}(integer) TO ${quoteName(role)};`;
}

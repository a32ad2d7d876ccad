import { quoteLiteral } from '../../postgres/quote';

/** Values of server settings, by name. */
export type ServerSettings = Readonly<Record<string, string>>;

/** What must hold for every query. Times are in milliseconds, as `pg_settings` shows them. */
export function safeguards(timeoutSeconds: number): ServerSettings {
  return {
    default_transaction_read_only: 'on',
    statement_timeout: String(Math.round(timeoutSeconds * 1000)),
    lock_timeout: String(Math.round(timeoutSeconds * 200)),
    search_path: 'pg_catalog',
    jit: 'off',
  };
}

/** For the start-up packet. Unlike SET, that cannot outlast the connection on a backend that a pooler shares. */
export function startupOptions(settings: ServerSettings): string[] {
  return Object.entries(settings).map(([name, value]) => `-c ${name}=${value.replace(/[\\\s]/g, '\\$&')}`);
}

/** Opens a read-only transaction in which the settings hold, and with which they end. */
export function beginSql(settings: ServerSettings, isRepeatable: boolean): string {
  return [
    `BEGIN ISOLATION LEVEL ${isRepeatable ? 'REPEATABLE READ' : 'READ COMMITTED'} READ ONLY`,
    ...Object.entries(settings).map(([name, value]) => `SET LOCAL ${name} = ${quoteLiteral(value)}`),
  ].join('; ');
}

export interface ReadBack {
  readonly pid: number;
  readonly settings: Partial<ServerSettings>;
}

/** Takes the settings' names. All is qualified, because it runs before the search path is known to be safe. */
export const READ_BACK = `
  SELECT pg_catalog.pg_backend_pid() AS pid, pg_catalog.json_object_agg(name, setting) AS settings
  FROM pg_catalog.pg_settings WHERE name OPERATOR(pg_catalog.=) ANY ($1)`;

/** The names of the settings that the server does not have as wanted. */
export function notHeld(wanted: ServerSettings, { settings }: ReadBack): string[] {
  return Object.keys(wanted).filter((name) => settings[name] !== wanted[name]);
}

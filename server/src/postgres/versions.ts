export const OLDEST_VERSION = 14;

export const NEWEST_VERSION = 18;

/** The major version in `17` or `17.4`; undefined if there is none or it is too old. */
export function readVersion(text: string): number | undefined {
  const major = Number(/^(\d{1,3})(?:\.\d+)?$/.exec(text)?.[1]);
  return major >= OLDEST_VERSION ? major : undefined;
}

export function versionProblem(text: string): string {
  return `"${text}" is no PostgreSQL version that Replint knows: give ${OLDEST_VERSION} or later.`;
}

export const MAX_NAME_BYTES = 63;

/** The server keeps the first 63 bytes of a name, and no part of a character. */
export function truncateName(name: string, bytes = MAX_NAME_BYTES): string {
  if (name.length * 3 <= bytes || (name.length <= bytes && /^\w*$/.test(name))) return name;
  return name.slice(0, new TextEncoder().encodeInto(name, new Uint8Array(bytes)).read);
}

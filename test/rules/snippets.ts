export const ALL_VERSIONS = { versions: [14, 15, 16, 17, 18] };

export const ON_PUBLISHER = '-- replint-node publisher';
export const ON_SUBSCRIBER = '-- replint-node subscriber';
export const SUBSCRIBE = "CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p;";

function numbered(folder: string, texts: string[]): Record<string, string> {
  return Object.fromEntries(texts.map((text, at) => [`${folder}/00${at + 1}_step.sql`, text]));
}

/** One history. */
export function migrations(...texts: string[]): Record<string, string> {
  return numbered('/project/migrations', texts);
}

/** A history for each side, with no known order between them. */
export function twoFolders(publisher: string[], subscriber: string[]): Record<string, string> {
  return { ...numbered('/project/publisher', publisher), ...numbered('/project/subscriber', subscriber) };
}

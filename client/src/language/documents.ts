import { AUDIT_SCHEME } from '../../../server/src/api/language';

const CODE = '{rb,py,js,cjs,mjs,ts,cts,mts,exs}';
const DATA = '{xml,yaml,yml,json}';
const CHANGELOG = '*[cC]hange[lL]og*';

/** The files directly in the folders of these names, and up to two levels further down. */
function within(folders: readonly string[], extensions: string): string[] {
  return folders.flatMap((folder) => ['', '*/', '*/*/'].map((levels) => `**/${folder}/${levels}*.${extensions}`));
}

/** These are wider than need be: the server tells a migration from other code by its text. */
export const REVIEWED_PATHS = [
  // Another extension may give SQL files a language of its own.
  '**/*.{sql,pgsql,psql}',
  '**/replint.json',
  ...within(['*[mM]igrat*', 'versions', 'revisions'], CODE),
  `**/[0-9][0-9][0-9]*.${CODE}`,
  '**/*init*/*.sh',
  ...within([CHANGELOG, 'liquibase'], DATA),
  `**/${CHANGELOG}.${DATA}`,
];

/** Other schemes, such as git's, show old versions of files, which have no place in the history. */
export const REVIEWED_DOCUMENTS = [
  ...['sql', 'postgres', 'pgsql'].flatMap((language) =>
    ['file', 'untitled', AUDIT_SCHEME].map((scheme) => ({ language, scheme })),
  ),
  ...REVIEWED_PATHS.map((pattern) => ({ scheme: 'file', pattern })),
];

import { AUDIT_SCHEME } from '../../../server/src/api/documents';

const CODE = '{rb,py,js,cjs,mjs,ts,cts,mts,exs}';

/** These are wider than need be: the server tells a migration from other code by its text. */
export const MIGRATION_PATHS = [
  // Another extension may give SQL files a language of its own.
  '**/*.{sql,pgsql,psql}',
  '**/replint.json',
  ...['*[mM]igrat*', 'versions', 'revisions'].flatMap((folder) =>
    ['', '*/', '*/*/'].map((levels) => `**/${folder}/${levels}*.${CODE}`),
  ),
  `**/[0-9][0-9][0-9]*[_-]*.${CODE}`,
  '**/*init*/*.sh',
];

/** A changelog or a connector's config may have any name. */
export const DATA_PATHS = ['**/*.{json,yaml,yml,properties,xml}'];

/** Other schemes, such as git's, show old versions of files, which have no place in the history. */
export const MIGRATION_DOCUMENTS = [
  ...['sql', 'postgres', 'pgsql'].flatMap((language) =>
    ['file', 'untitled', AUDIT_SCHEME].map((scheme) => ({ language, scheme })),
  ),
  ...MIGRATION_PATHS.map((pattern) => ({ scheme: 'file', pattern })),
];

export const DATA_DOCUMENTS = DATA_PATHS.map((pattern) => ({ scheme: 'file', pattern }));

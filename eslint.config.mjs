import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// A folder of server/src imports only from the rows above its own.
const LAYERS = [
  ['base'],
  ['postgres'],
  ['sql'],
  ['project'],
  ['catalog/model'],
  ['catalog/expressions'],
  ['catalog/commands'],
  ['catalog/plpgsql'],
  ['catalog/replay'],
  ['replication'],
  ['changes'],
  ['deploy'],
  ['rules'],
  ['review'],
  ['split', 'diagnosis', 'disk'],
  ['ide', 'live'],
  ['lsp', 'cli', 'api'],
];

// Each of these is known to the named folders alone.
const CONFINED = [
  { modules: '^(libpg-query|@pgsql/)', to: ['sql'] },
  { modules: '^pg$', to: ['live'] },
  { modules: '^vscode-(languageserver(?!-protocol$)|uri)', to: ['lsp'] },
  { modules: '^node:(fs|net|tls|child_process)', to: ['disk', 'live', 'lsp', 'cli'] },
  { modules: '^vscode$|/client/', to: [] },
];

const forbid = (regex, reason, more = {}) => ({ regex, message: `${reason} See docs/architecture.md.`, ...more });
const restrict = (files, patterns) => ({ files, rules: { 'no-restricted-imports': ['error', { patterns }] } });

function layerRules(folder, depth) {
  const isInCatalog = folder.startsWith('catalog/');
  const later = LAYERS.slice(depth)
    .flat()
    .filter((other) => other !== folder)
    .flatMap((other) => (isInCatalog ? other.replace('catalog/', '') : other));
  return restrict(
    [`server/src/${folder}/**`],
    [
      forbid(`^(\\.\\./)+(${later.join('|')})(/|$)`, `${folder}/ imports only from earlier layers.`),
      ...CONFINED.filter(({ to }) => !to.includes(folder)).map(({ modules }) =>
        forbid(modules, `${folder}/ must not know this module.`),
      ),
      forbid('^(\\.\\./)+rules/', 'Import the index of rules/, or types.', { allowTypeImports: true }),
      ...(isInCatalog ? [forbid('/project/tools/', 'catalog/ knows no migration tool.')] : []),
      ...(folder === 'lsp' ? [forbid('^(\\.\\./)+live/', 'No password may reach the language server.')] : []),
    ],
  );
}

const CLIENT_RULES = [
  restrict(['client/src/**'], [forbid('/server/src/(?!api/)', 'The client imports only server/src/api.')]),
  restrict(
    ['client/webview/**'],
    [forbid('/server/src/(?!api/diagnosis$)|^node:|^vscode$', 'The webview runs in a browser.')],
  ),
];

export default defineConfig(
  { ignores: ['dist', 'test-output', 'test/projects'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.ts', '**/*.tsx'], extends: [tseslint.configs.recommended] },
  {
    files: ['server/src/**/*.ts', 'client/**/*.ts', 'client/**/*.tsx'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
      'max-lines': ['error', { max: 400, skipBlankLines: true, skipComments: true }],
    },
  },
  LAYERS.flatMap((folders, depth) => folders.map((folder) => layerRules(folder, depth))),
  CLIENT_RULES,
);

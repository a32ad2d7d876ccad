import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

// Data flows down this list, so a folder imports only from the rows above its own.
const LAYERS = [
  ['sql'],
  ['project'],
  ['catalog'],
  ['replication'],
  ['rules'],
  ['review'],
  ['ide', 'live'],
  ['lsp', 'cli'],
];

// Each of these is known to the named folders alone.
const CONFINED = [
  { modules: '^(libpg-query|@pgsql/)', to: ['sql'] },
  { modules: '^pg$', to: ['live'] },
  { modules: '^vscode-(languageserver|uri)', to: ['lsp'] },
  { modules: '^node:(fs|net|tls|child_process)', to: ['project', 'live', 'lsp', 'cli'] },
  { modules: '^vscode$|/client/', to: [] },
];

function layerRules(folder, depth) {
  const forbidden = LAYERS.slice(depth)
    .flat()
    // The command line starts the language server; no password may reach that server, so it never imports live/.
    .filter((other) => other !== folder && !(folder === 'cli' && other === 'lsp'))
    .concat(folder === 'lsp' ? ['live'] : []);
  const patterns = CONFINED.filter(({ to }) => !to.includes(folder)).map(({ modules }) => ({
    regex: modules,
    message: `${folder}/ must not know this module. See docs/architecture.md.`,
  }));
  if (forbidden.length > 0) {
    patterns.push({
      regex: `^(\\.\\./)+(${forbidden.join('|')})/`,
      message: `${folder}/ imports only from earlier layers. See docs/architecture.md.`,
    });
  }
  return { files: [`server/src/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  { ignores: ['dist', 'test-output'] },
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
);

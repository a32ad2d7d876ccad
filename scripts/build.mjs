import { build } from 'esbuild';
import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { licenceNotices } from './notices.mjs';

const { resolve } = createRequire(import.meta.url);

const common = {
  outdir: 'dist',
  bundle: true,
  metafile: true,
  // Names stay, so that a stack trace in a bug report can be read.
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  sourcemap: process.argv.includes('--sourcemap'),
  logLevel: 'warning',
};

const YAML_FUNCTIONS = Object.keys(createRequire(import.meta.url)('yaml')).filter((name) => /^[a-z]/.test(name));
const GRAMMARS = ['typescript', 'python', 'ruby', 'bash'];

/** Leaves heavy modules in bundles of their own, which Node reads only when they are used. */
const loadedOnDemand = {
  name: 'loaded-on-demand',
  setup(builder) {
    builder.onResolve({ filter: /^pg$/ }, () => ({ path: './pg.js', external: true }));
    builder.onResolve({ filter: /^@vscode\/tree-sitter-wasm$/ }, () => ({ path: './tree-sitter.js', external: true }));
    builder.onLoad({ filter: /wasm-file\.ts$/ }, () => ({
      contents: `export const wasmFile = (name) => require('node:path').join(__dirname, name);`,
    }));
    builder.onResolve({ filter: /^\.\/yaml\.js$/, namespace: 'yaml' }, ({ path }) => ({ path, external: true }));
    builder.onResolve({ filter: /^yaml$/ }, ({ path }) => ({ path, namespace: 'yaml' }));
    builder.onLoad({ filter: /./, namespace: 'yaml' }, () => ({
      contents: YAML_FUNCTIONS.map((name) => `export const ${name} = (...args) => yaml().${name}(...args);\n`)
        .concat(`let loaded; const yaml = () => (loaded ??= require('./yaml.js'));`)
        .join(''),
    }));
    // vscode-languageclient has a module of this name too.
    builder.onResolve({ filter: /^\.\/features$/ }, ({ importer }) =>
      importer.endsWith('extension.ts') ? { path: './features.js', external: true } : undefined,
    );
    builder.onResolve({ filter: /^\.\.\/online$/ }, () => ({ path: './online.js', external: true }));
  },
};

/** Spares every run what it would pay for at its start. */
const quickStart = {
  name: 'quick-start',
  setup(builder) {
    // V8 reads a large table several times faster as JSON than as code.
    builder.onLoad({ filter: /\.generated\.json$/ }, ({ path }) => ({
      contents: `export default JSON.parse(${JSON.stringify(JSON.stringify(JSON.parse(readFileSync(path, 'utf8'))))})`,
    }));
    // Commander needs it only for subcommands that are programs of their own, and it brings in all of Node's networking.
    builder.onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      importer.startsWith(dirname(resolve('commander'))) ? { path, namespace: 'unused' } : undefined,
    );
    builder.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: '' }));
    // Its Unicode tables take 30 ms to set up, and most lines are ASCII.
    builder.onResolve({ filter: /^string-width$/ }, ({ path, namespace }) =>
      namespace === 'file' ? { path, namespace: 'width-on-demand' } : undefined,
    );
    builder.onLoad({ filter: /./, namespace: 'width-on-demand' }, () => ({
      contents: `export default (text) => (/[^ -~]/.test(text) ? require('string-width').default(text) : text.length);`,
      resolveDir: '.',
    }));
  },
};

const forNode = {
  ...common,
  platform: 'node',
  // libpg-query's loader looks for its WebAssembly in __dirname, which only CommonJS has.
  format: 'cjs',
  target: 'node20',
  supported: { 'dynamic-import': false },
  // The main file of jsonc-parser hides its imports from a bundler.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  // pg looks for Cloudflare's runtime through Response, which makes Node load its whole HTTP client.
  define: { Response: 'undefined' },
  external: ['vscode', 'pg-native'],
  plugins: [loadedOnDemand, quickStart],
};

// V8 would run old bytecode with a new program of the same length.
for (const name of ['program', 'online']) rmSync(`dist/${name}.bytecode`, { force: true });

const results = await Promise.all([
  build({
    ...forNode,
    entryPoints: {
      cli: 'server/src/cli/launch.ts',
      server: 'server/src/lsp/main.ts',
      extension: 'client/src/extension.ts',
      features: 'client/src/features.ts',
      pg: resolve('pg'),
      yaml: resolve('yaml'),
    },
  }),
  build({
    ...forNode,
    entryPoints: { program: 'server/src/cli/main.ts', online: 'server/src/cli/online/index.ts' },
    // The launcher calls this function.
    banner: { js: '(function (require, __dirname, module) {' },
    footer: { js: '})' },
  }),
  build({
    ...common,
    entryPoints: { panel: 'client/webview/main.tsx' },
    platform: 'browser',
    format: 'iife',
    target: 'es2022',
    jsx: 'automatic',
    jsxImportSource: 'preact',
  }),
]);

const bundledFiles = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
writeFileSync(
  'dist/THIRD-PARTY-NOTICES.txt',
  licenceNotices([...bundledFiles, 'node_modules/@vscode/tree-sitter-wasm', 'node_modules/tree-sitter-elixir']),
);
copyFileSync(resolve('libpg-query').replace('index.cjs', 'libpg-query.wasm'), 'dist/libpg-query.wasm');
// Tree-sitter's loader has a `require` of its own, which a bundler breaks.
for (const name of [
  'tree-sitter.js',
  'tree-sitter.wasm',
  ...GRAMMARS.map((language) => `tree-sitter-${language}.wasm`),
])
  writeFileSync(`dist/${name}`, readFileSync(resolve(`@vscode/tree-sitter-wasm/wasm/${name}`)));
copyFileSync(resolve('tree-sitter-elixir/tree-sitter-elixir.wasm'), 'dist/tree-sitter-elixir.wasm');
chmodSync('dist/cli.js', 0o755);
const warmUp = ['check', '--format', 'json', '--assume-published', '*', 'examples/shop', 'scripts/warm-up'];
execFileSync(process.execPath, ['scripts/write-bytecode.mjs', ...warmUp]);

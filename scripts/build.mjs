import { build } from 'esbuild';
import { chmodSync, copyFileSync } from 'node:fs';
import { createRequire } from 'node:module';

// libpg-query's loader looks for its WebAssembly in __dirname, which only CommonJS has.
await build({
  entryPoints: { cli: 'server/src/cli/main.ts' },
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  external: ['vscode', 'pg-native'],
  logLevel: 'warning',
});

copyFileSync(
  createRequire(import.meta.url)
    .resolve('libpg-query')
    .replace('index.cjs', 'libpg-query.wasm'),
  'dist/libpg-query.wasm',
);
chmodSync('dist/cli.js', 0o755);

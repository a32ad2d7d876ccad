/** Where the parser or a grammar is. The build puts them beside the bundles, and replaces this module. */
export function wasmFile(name: string): string {
  return require.resolve(
    name.includes('elixir') ? `tree-sitter-elixir/${name}` : `@vscode/tree-sitter-wasm/wasm/${name}`,
  );
}

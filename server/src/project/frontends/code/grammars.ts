import type { Parser } from '@vscode/tree-sitter-wasm';
import type { SourceFile } from '../../../base/source';
import { ElixirReader } from './languages/elixir';
import { PythonReader } from './languages/python';
import type { Reader } from './languages/reader';
import { RubyReader } from './languages/ruby';
import { ShellReader } from './languages/shell';
import { TypeScriptReader } from './languages/typescript';
import type { Language, ParsedCode } from './syntax';
import { wasmFile } from './wasm-file';

const READERS: Record<Language, new (file: SourceFile) => Reader> = {
  typescript: TypeScriptReader,
  python: PythonReader,
  ruby: RubyReader,
  elixir: ElixirReader,
  shell: ShellReader,
};

type Runtime = typeof import('@vscode/tree-sitter-wasm');
let runtime: Promise<Runtime> | undefined;
const loading = new Map<Language, Promise<void>>();
const parsers = new Map<Language, Parser>();
const parsed = new WeakMap<SourceFile, ParsedCode>();

async function startRuntime(): Promise<Runtime> {
  const { default: library } = await import('@vscode/tree-sitter-wasm');
  await library.Parser.init({ locateFile: wasmFile });
  return library;
}

async function load(language: Language): Promise<void> {
  const library = await (runtime ??= startRuntime());
  const grammar = await library.Language.load(wasmFile(`tree-sitter-${language === 'shell' ? 'bash' : language}.wasm`));
  parsers.set(language, new library.Parser().setLanguage(grammar));
}

/** Await this before a file of the language is parsed. */
export function loadGrammar(language: Language): Promise<void> {
  const promise = loading.get(language) ?? load(language);
  loading.set(language, promise);
  return promise;
}

export function isGrammarLoaded(language: Language): boolean {
  return parsers.has(language);
}

export function parseCode(file: SourceFile, language: Language): ParsedCode {
  const known = parsed.get(file);
  if (known) return known;
  const tree = parsers.get(language)?.parse(file.text);
  if (!tree) throw new Error(`The ${language} grammar is not loaded.`);
  try {
    const code = new READERS[language](file).readFile(tree.rootNode);
    parsed.set(file, code);
    return code;
  } finally {
    tree.delete();
  }
}

import { PastLimit } from '../../../base/limits';
import type { SourceFile } from '../../../base/source';
import { helperFilesOf, importCandidates, languageOf } from '../../tools/code/imports';
import type { KnownFiles } from '../../tools/tools';
import { Evaluator, type Surroundings } from './evaluate/evaluator';
import { libraryFunction } from './evaluate/library';
import { Closure, Fields, Foreign, Scope, type Value } from './evaluate/values';
import { parseCode } from './grammars';
import type { Language } from './syntax';

// An import may lead into the whole application, of which a migration needs only definitions and constants.
const MAX_IMPORT_STEPS = 20_000;

const byFolder = new WeakMap<object, Modules>();

/** The project's other files, as a migration imports them. Each is evaluated once. */
export class Modules {
  readonly #evaluated = new Map<SourceFile, Fields>();
  readonly #helpers = new Map<string, Value>();
  #helperFiles: SourceFile[] | undefined;

  private constructor(readonly files: KnownFiles) {}

  /** `history` is any object that lasts as long as the project's layout. */
  static of(history: object, files: KnownFiles): Modules {
    const modules = byFolder.get(history) ?? new Modules(files);
    byFolder.set(history, modules);
    return modules;
  }

  /** Runs a file's top level, and gives its names. */
  evaluate(file: SourceFile, language: Language, evaluator: Evaluator, scope = new Scope(language)): Fields {
    const { variables } = scope;
    const module = Fields.of([['exports', variables]]);
    if (language === 'typescript')
      variables.bases.push(
        Fields.of([
          ['module', module],
          ['exports', variables],
        ]),
      );
    evaluator.run(parseCode(file, language).body, scope);
    const exported = module.get('exports');
    if (exported instanceof Fields && exported !== variables) variables.absorb(exported);
    else if (exported !== variables) variables.entries.set('default', exported);
    return variables;
  }

  /** A name that is not in the project's files stays foreign. */
  imported(module: string, name: string | undefined, from: SourceFile): Value {
    // Python's `import a.b` gives `a` members that its own file does not show.
    const isPackage = name === undefined && from.path.endsWith('.py') && !module.includes('.');
    const found = isPackage ? undefined : this.#find(module, from);
    if (found && name === undefined) return found.get('default') instanceof Closure ? found.get('default') : found;
    if (name !== undefined && found?.has(name)) return found.get(name);
    if (name === 'default' && found) return found;
    if (name === undefined || name === 'default') return new Foreign(module);
    const submodule = from.path.endsWith('.py')
      ? this.#find(`${module}.${name}`.replace(/^\.\.(?=\w+$)/, '.'), from)
      : undefined;
    return submodule ?? new Foreign(module).member(name);
  }

  #find(module: string, from: SourceFile): Fields | undefined {
    for (const path of importCandidates(module, from.path)) {
      const file = this.files.get(path);
      if (file) return this.moduleIn(file);
    }
    return undefined;
  }

  /** `known` gives the file the names that it does not define. */
  moduleIn(file: SourceFile, known: Surroundings['known'] = (name) => name): Fields | undefined {
    const language = languageOf(file.path);
    const earlier = this.#evaluated.get(file);
    if (earlier || !language) return earlier;
    const scope = new Scope(language);
    scope.variables.isOpen = true;
    this.#evaluated.set(file, scope.variables);
    const evaluator = new Evaluator(
      {
        watch: (_, make) => make(),
        open: () => undefined,
        close: () => undefined,
        known,
        imported: (module, name, from) => this.imported(module, name, from),
        callForeign: (callee, call) => {
          const library = callee && libraryFunction(callee.path);
          return library ? library(call, () => undefined) : callee && new Foreign(`${callee.path}()`, callee, call);
        },
      },
      MAX_IMPORT_STEPS,
    );
    try {
      return this.evaluate(file, language, evaluator, scope);
    } catch (error) {
      if (error instanceof PastLimit) return scope.variables;
      throw error;
    }
  }

  /** Ruby and Elixir find a module or a method by its name alone, in any of the application's files. */
  helper(keyword: 'module' | 'def', name: string, from: SourceFile): Value {
    const key = `${keyword} ${name}`;
    if (!this.#helpers.has(key)) {
      const literal = name.replace(/\W/g, '\\$&');
      const definition = new RegExp(
        `^\\s*(?:${keyword === 'def' ? 'def' : 'defmodule|module|class'})\\s+(?:\\w+::|self\\.)*${literal}(?![\\w.?!])`,
        'm',
      );
      const file = (this.#helperFiles ??= helperFilesOf(from.path, this.files)).find(({ text }) =>
        definition.test(text),
      );
      this.#helpers.set(key, file && definitionIn(this.moduleIn(file), name, 0));
    }
    return this.#helpers.get(key);
  }
}

const MAX_MODULE_NESTING = 5;

function definitionIn(module: Value, name: string, depth: number): Value {
  if (!(module instanceof Fields) || depth > MAX_MODULE_NESTING) return undefined;
  if (module.entries.has(name)) return module.get(name);
  return module.pairs().reduce<Value>((found, [, inner]) => found ?? definitionIn(inner, name, depth + 1), undefined);
}

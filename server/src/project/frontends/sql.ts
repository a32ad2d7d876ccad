import { Fragment } from '../../base/fragment';
import type { SourceFile } from '../../base/source';
import type { Statement } from '../../sql/command';
import { endOfLine } from '../../sql/lexer';
import { split } from '../../sql/split';
import { type Directive, readDirective } from '../config/directives';
import type { Traits } from '../layout/traits';
import type { Script, ScriptEntry } from '../plan';
import { TOOLS, UNKNOWN_TOOL } from '../tools';
import type { Folder, Syntax, Tool } from '../tools/tools';
import { type Batch, entriesOfPart, type Part } from './sections';

/** Where a file stands, which decides how it runs. */
export interface Placement {
  readonly tool: Tool | undefined;
  readonly folder: Folder;
  /** The file's path within the folder. */
  readonly name: string;
  /** What the tool's changelog says of the file, in the form of the tool's headings. */
  readonly heading: string;
  /** Whether the file undoes a migration. */
  readonly isDown: boolean;
}

interface Contents {
  parts: Part[];
  downStatements: Statement[];
  directives: Directive[];
}

const NODE_DIRECTIVE = /^--\s*replint-node\b/i;

// Keeping the result of a cut keeps its statements parsed when the project is laid out anew.
const contentsCache = new WeakMap<SourceFile, { key: string; contents: Contents }>();

/** The file is cut into statements on first use, since most files are never looked into. */
export class LazyScript implements Script {
  #contents: Contents | undefined;
  #entries: ScriptEntry[] | undefined;

  constructor(
    readonly file: SourceFile,
    readonly traits: Traits,
    private readonly placement: Placement,
  ) {}

  get entries(): readonly ScriptEntry[] {
    const { name, folder } = this.placement;
    return (this.#entries ??= this.#read().parts.flatMap((part) =>
      entriesOfPart(part, this.#tool, { name, folder, text: this.file.text }),
    ));
  }

  get downStatements(): readonly Statement[] {
    return this.#read().downStatements;
  }

  get directives(): readonly Directive[] {
    return this.#read().directives;
  }

  get #tool(): Tool {
    const { markedBy } = this.traits;
    return (markedBy === undefined ? this.placement.tool : TOOLS.find(({ name }) => name === markedBy)) ?? UNKNOWN_TOOL;
  }

  #read(): Contents {
    if (this.#contents) return this.#contents;
    const { file, traits, placement } = this;
    const { name, syntax = {} } = this.#tool;
    const key = `${name} ${placement.isDown} ${placement.heading}`;
    const cached = contentsCache.get(file);
    const contents =
      cached?.key === key ? cached.contents : cut(file, syntax, placement, traits.markedBy !== undefined);
    contentsCache.set(file, { key, contents });
    return (this.#contents = contents);
  }
}

function cut(file: SourceFile, syntax: Syntax, { isDown, heading: inherited }: Placement, isMarked: boolean): Contents {
  const contents: Contents = { parts: [], downStatements: [], directives: [] };
  let runs!: boolean;
  let part!: Part;
  let batch!: Batch;
  let isInBlock!: boolean;
  const startBatch = (isBlock: boolean): void => {
    isInBlock = isBlock;
    part.batches.push((batch = { isOneString: isBlock || syntax.sendsLines === true, entries: [] }));
  };
  const startPart = (own: string): void => {
    const heading = `${own} ${inherited}`.trim();
    const { runs: isRun = true, isConditional = false, guard, node } = syntax.readHeading?.(heading) ?? {};
    runs = isRun && !isDown;
    contents.parts.push((part = { heading, isConditional, guard, node, batches: [] }));
    startBatch(false);
  };
  const marks = [syntax.up, syntax.down, syntax.separator, NODE_DIRECTIVE];
  const isBoundary = (comment: string): boolean => marks.some((mark) => mark?.test(comment));
  const sql = Fragment.of({ file, start: 0, end: file.text.length }, syntax.toSql?.(file.text, inherited));

  startPart('');
  let isPreamble = isMarked && syntax.skipsPreamble === true;
  for (const item of split(sql, { isBoundary })) {
    if (item.kind === 'statement') {
      (runs && !isPreamble ? batch.entries : contents.downStatements).push(item);
      if (syntax.sendsLines && !isInBlock && endsItsLine(item)) startBatch(false);
    } else if (item.kind !== 'comment') batch.entries.push(item);
    else if (syntax.down?.test(item.text)) runs = false;
    else if (syntax.up?.test(item.text)) {
      isPreamble = false;
      startPart(item.text);
    } else if (syntax.separator?.test(item.text)) startBatch(false);
    else if (syntax.block?.test(item.text)) startBatch(true);
    else if (syntax.condition?.test(item.text)) {
      part.isConditional = true;
      part.guard = `${part.guard ?? ''} ${item.text}`;
    } else {
      const directive = readDirective(item.text, item.span);
      if (directive) contents.directives.push(directive);
      if (directive && runs) batch.entries.push({ kind: 'directive', directive });
    }
  }
  return contents;
}

function endsItsLine({ span: { file, end } }: Statement): boolean {
  return /^\s*(?:--|$)/.test(file.text.slice(end, endOfLine(file.text, end)));
}

import { Fragment } from '../../base/fragment';
import type { SourceFile } from '../../base/source';
import type { Statement } from '../../sql/command';
import { split } from '../../sql/split';
import { type Directive, readDirective } from '../config/directives';
import { roleIn } from '../layout/roles';
import type { Traits } from '../layout/traits';
import type { Script, ScriptEntry, Section } from '../plan';
import { type Folder, type Tool, TOOLS } from '../tools/tools';

/** Where a file stands, which decides how it runs. */
export interface Placement {
  readonly tool: Tool | undefined;
  readonly folder: Folder;
  /** The file's path within the folder. */
  readonly name: string;
  /** Whether the file undoes a migration. */
  readonly isDown: boolean;
}

interface Contents {
  entries: ScriptEntry[];
  downStatements: Statement[];
  directives: Directive[];
  /** `heading` is the comment that starts one. */
  sections: { section: Section; heading: string; holds: 'none' | 'one' | 'several' }[];
}

const NODE_DIRECTIVE = /^--\s*replint-node\b/i;

// Cutting depends on the file, its tool and its direction alone. Keeping the result keeps its statements parsed.
const contentsCache = new WeakMap<SourceFile, { tool: Tool | undefined; isDown: boolean; contents: Contents }>();

/** The file is cut into statements on first use, since most files are never looked into. */
export class LazyScript implements Script {
  #contents: Contents | undefined;

  constructor(
    readonly file: SourceFile,
    readonly traits: Traits,
    private readonly placement: Placement,
  ) {}

  get entries(): readonly ScriptEntry[] {
    return (this.#contents ??= this.#read()).entries;
  }

  get downStatements(): readonly Statement[] {
    return (this.#contents ??= this.#read()).downStatements;
  }

  get directives(): readonly Directive[] {
    return (this.#contents ??= this.#read()).directives;
  }

  #read(): Contents {
    const { file, traits, placement } = this;
    const { name, folder, isDown } = placement;
    const tool = traits.markedBy === undefined ? placement.tool : TOOLS.find((row) => row.name === traits.markedBy);
    const cached = contentsCache.get(file);
    const contents =
      cached && cached.tool === tool && cached.isDown === isDown ? cached.contents : cut(file, tool, isDown);
    contentsCache.set(file, { tool, isDown, contents });
    for (const { section, heading, holds } of contents.sections) {
      const wrapping = tool?.wraps({ name, folder, text: file.text, heading });
      section.wrapped = wrapping === 'always' || (wrapping === 'several' && holds === 'several');
    }
    return contents;
  }
}

function cut(file: SourceFile, tool: Tool | undefined, isDown: boolean): Contents {
  const entries: ScriptEntry[] = [];
  const downStatements: Statement[] = [];
  const directives: Directive[] = [];
  const sections: Contents['sections'] = [];
  let runs = !isDown;
  const startSection = (heading: string): Contents['sections'][number] => {
    const started = { section: sectionAfter(heading), heading, holds: 'none' as const };
    entries.push(started.section);
    sections.push(started);
    return started;
  };
  const marks = [tool?.up, tool?.down, tool?.separator, NODE_DIRECTIVE];
  const isBoundary = (comment: string): boolean => marks.some((mark) => mark?.test(comment));

  let current = startSection('');
  for (const part of split(Fragment.ofFile(file), { isBoundary })) {
    if (part.kind === 'statement' && !runs) downStatements.push(part);
    else if (part.kind === 'statement') {
      entries.push(part);
      current.holds = current.holds === 'none' ? 'one' : 'several';
    } else if (part.kind === 'branch') entries.push(part);
    else if (tool?.down?.test(part.text)) runs = false;
    else if (tool?.up?.test(part.text)) {
      runs = !isDown && isForPostgres(part.text);
      current = startSection(part.text);
    } else if (tool?.name === 'Liquibase' && /^--\s*precondition/i.test(part.text)) {
      current.section.isConditional = true;
    } else {
      const directive = readDirective(part.text, part.span);
      if (directive) directives.push(directive);
      if (directive && runs) entries.push({ kind: 'directive', directive });
    }
  }
  return { entries, downStatements, directives, sections };
}

/** A Liquibase changeset's attributes say where and whether it runs. */
function sectionAfter(heading: string): Section {
  const context = /\b(?:context|contextFilter|labels):\s*("[^"]*"|\S+)/i.exec(heading)?.[1];
  const node = context === undefined || context.includes('!') ? undefined : roleIn(context)?.node;
  const isConditional = (context !== undefined && node === undefined) || /failOnError:\s*"?false/i.test(heading);
  return { kind: 'section', wrapped: false, isConditional, node };
}

function isForPostgres(heading: string): boolean {
  const databases = /\bdbms:\s*("[^"]*"|\S+)/i.exec(heading)?.[1];
  return databases === undefined || (!/!postgres/i.test(databases) && /postgres|\ball\b|!/i.test(databases));
}

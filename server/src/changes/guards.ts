import { encloses, type Span } from '../base/source';
import type { Execution } from '../catalog/model/objects';
import type { Script } from '../project/plan';
import type { BlockStep, Statement } from '../sql/command';
import { isSymbol, tokenize } from '../sql/lexer';

/** Something that may keep a statement from running, such as an arm of an IF. Only its identity counts. */
export type Guard = object;

/** Where an execution's statement stands in its DO block. */
interface BlockPosition {
  /** The step with its semicolon. Undefined where no step runs just this statement, and just once. */
  readonly step: Span | undefined;
  readonly guards: readonly Guard[];
}

// An edit replaces a script in its list, and leaves each path at its position.
const positions = new WeakMap<readonly Script[], Map<string, number>>();

export function scriptThatRan({ history: { scripts }, outermost }: Execution): Script | undefined {
  let byPath = positions.get(scripts);
  if (!byPath) positions.set(scripts, (byPath = new Map(scripts.map(({ file }, at) => [file.path, at]))));
  const { file } = outermost.span;
  const script = scripts[byPath.get(file.path) ?? -1];
  return script?.file === file ? script : undefined;
}

/** The `\if` of psql, and the parts of a file that its tool may skip, around an execution's outermost statement. */
export function fileGuardsOf(execution: Execution): Guard[] {
  const branches: Guard[] = [];
  let section: Guard[] = [];
  for (const entry of scriptThatRan(execution)?.entries ?? []) {
    if (entry === execution.outermost) break;
    if (entry.kind === 'section') section = entry.isConditional ? [entry] : [];
    if (entry.kind === 'branch' && entry.word !== 'if') branches.pop();
    if (entry.kind === 'branch' && entry.word !== 'endif') branches.push(entry);
  }
  return [...section, ...branches];
}

export function guardsOf(execution: Execution): Guard[] {
  return [...fileGuardsOf(execution), ...blockPositionOf(execution).guards];
}

export function blockPositionOf(execution: Execution): BlockPosition {
  const { statement, outermost } = execution;
  if (statement === outermost) return { step: undefined, guards: [] };
  const block = outermost.command.kind === 'do' ? outermost.command.block : undefined;
  // The guards of a routine, or around text that a variable holds, are not traced.
  const untraced = { step: undefined, guards: [execution] };
  return (block && findStep([{ kind: 'block', block }], statement, [])) ?? untraced;
}

function findStep(steps: readonly BlockStep[], wanted: Statement, outer: readonly Guard[]): BlockPosition | undefined {
  let guards = outer;
  for (const step of steps) {
    if (step.kind === 'statement' && step.statement === wanted) return { step: wanted.span, guards };
    if (step.kind === 'execute' && encloses(step.span, wanted.span)) return { step: withSemicolon(step.span), guards };
    for (const body of bodiesOf(step)) {
      const found = findStep(body, wanted, alwaysRuns(step) ? guards : [...guards, body]);
      if (found) return step.kind === 'loop' || step.kind === 'count' ? { ...found, step: undefined } : found;
    }
    if (mayLeave(step)) guards = [...guards, step];
  }
  return undefined;
}

function bodiesOf(step: BlockStep): BlockStep[][] {
  if (step.kind === 'block') return [step.block, ...step.block.handlers].map(({ steps }) => steps);
  if (step.kind === 'if') return [...step.arms.map(({ steps }) => steps), step.otherwise];
  return 'steps' in step ? [step.steps] : [];
}

/** A handler undoes the whole of its block, so that is a guard too. */
function alwaysRuns(step: BlockStep): boolean {
  if (step.kind === 'block') return step.block.handlers.length === 0;
  if (step.kind === 'count') return step.from?.kind === 'constant' && step.to?.kind === 'constant';
  return step.kind === 'loop' && step.over?.kind === 'array';
}

/** After a RAISE nothing runs at all, so it guards nothing. */
function mayLeave(step: BlockStep): boolean {
  return step.kind === 'leave' ? !step.throws : bodiesOf(step).some((body) => body.some(mayLeave));
}

function withSemicolon(span: Span): Span | undefined {
  const [next] = tokenize(span.file.text, span.end, span.file.text.length, 1);
  return next && isSymbol(next, ';') ? { ...span, end: next.end } : undefined;
}

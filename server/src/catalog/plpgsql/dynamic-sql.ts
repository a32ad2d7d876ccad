import { Fragment } from '../../base/fragment';
import { SourceFile, type Span } from '../../base/source';
import type { Statement } from '../../sql/command';
import { isName, tokenize } from '../../sql/lexer';
import { ANY_HOLE, hasHole } from '../../sql/placeholders';
import { statementsQuotedIn } from '../../sql/quoted-statements';
import { readSketch } from '../../sql/read/sketch';
import { Tokens } from '../../sql/read/tokens';
import type { Sketch } from '../../sql/sketch';
import { split, splitText, statementsIn } from '../../sql/split';
import { withCalledRoutines } from '../commands/definitions';
import { ANY_EFFECT, effectsOf } from '../commands/effects';
import { markUnknown } from '../commands/mark-unknown';
import type { Scope } from '../commands/scope';
import { passes } from '../model/name-test';
import type { Effect } from '../model/unfollowed';
import { withinConstraintKinds } from './constraint-kinds';
import { type Frame, mayBeSkipped } from './frame';
import type { BlockValue } from './values';

/** `rehearse` reports what the server would refuse whatever the statement's names are, and changes nothing. */
export interface StatementRunner {
  run(statement: Statement, frame: Frame): void;
  rehearse(statement: Statement, frame: Frame): void;
}

const UNKNOWN_NAMES = {
  what: 'Replint cannot tell which names this dynamic SQL fills in',
  remedy: 'Write its statements out, or loop over a literal array of names.',
};
const UNKNOWN_TEXT = {
  what: 'Replint cannot tell what text this dynamic SQL runs',
  remedy: 'Write its statements out, or build them from string literals with format().',
};

/** Runs text that EXECUTE or `\gexec` built, or makes unknown what it may change. */
export function execute(scope: Scope, text: BlockValue, span: Span, frame: Frame, runner: StatementRunner): void {
  const effectsOfSketch = (sketch: Sketch): readonly Effect[] =>
    effectsOf(sketch, (hole) => scope.session.holes.get(hole)?.objects, mayBeSkipped(frame));
  const markBySight = (): void => {
    const sketches = statementsQuotedIn(withCalledRoutines(scope.catalog, frame.body)).flatMap(splitText).map(sketchIn);
    markUnknown(scope, UNKNOWN_TEXT, sketches.length > 0 ? sketches.flatMap(effectsOfSketch) : ANY_EFFECT, span);
  };
  if (!(text instanceof Fragment)) return markBySight();
  for (const statement of statementsIn(split(text, { isDynamic: true }))) {
    const open = tokenize(statement.text).filter((token) => isName(token) && hasHole(token.value));
    if (open.length === 0) {
      runner.run(statement, frame);
      continue;
    }
    const sketch = sketchIn(statement);
    const holes = open.flatMap(({ value }) => value.match(ANY_HOLE) ?? []);
    const isStream = sketch.object === 'publication' || sketch.object === 'subscription';
    // What the statement does to its tables stands, whatever the publication is called.
    const lacksOnlyItsName =
      isStream &&
      open.length === 1 &&
      open[0]?.value === sketch.targets[0]?.name &&
      statement.command.kind !== 'unreadable';
    if (lacksOnlyItsName && (sketch.verb === 'create' || sketch.words[0] === 'add')) runner.run(statement, frame);
    else if (isStream || sketch.words.includes('replica'))
      rehearse(
        statement,
        holes.every((hole) => scope.session.holes.get(hole)?.isName),
        frame,
        runner,
      );
    if (lacksOnlyItsName && sketch.verb === 'create') continue;
    for (const drop of dropsOfKnownSubscriptions(scope, statement)) runner.rehearse(drop, frame);
    if (hasHole(sketch.verb)) markBySight();
    else {
      const possible = effectsOfSketch(sketch);
      const effects = sketch.words.includes('constraint') ? withinConstraintKinds(possible, frame.body) : possible;
      if (effects.length > 0) markUnknown(scope, UNKNOWN_NAMES, effects, span);
    }
  }
}

/** With nothing but names in its holes, a statement that does not parse never will. */
function rehearse(statement: Statement, hasOnlyNames: boolean, frame: Frame, runner: StatementRunner): void {
  const { command, span, text } = statement;
  if (command.kind !== 'unreadable') runner.rehearse(statement, frame);
  else if (hasOnlyNames && !/\{\{|\$\{[^?]/.test(text))
    runner.rehearse(
      { kind: 'statement', span, text, isDynamic: true, command: { ...command, isTemplate: false } },
      frame,
    );
}

/** Whether a block may drop a subscription depends on its slot, so each one that the name surely stands for is tried. */
function dropsOfKnownSubscriptions({ catalog, session }: Scope, { command, span, text }: Statement): Statement[] {
  const [target] = command.kind === 'drop' && command.object === 'subscription' ? command.targets : [];
  if (!target || command.kind !== 'drop') return [];
  const meant = catalog.subscriptions.values().filter((each) => passes(session.holes.get(target.name)?.objects, each));
  return meant.map(({ name }) => ({
    kind: 'statement',
    span,
    text,
    isDynamic: true,
    command: { ...command, targets: [{ ...target, name }] },
  }));
}

function sketchIn({ text }: Statement): Sketch {
  return readSketch(new Tokens(Fragment.ofFile(new SourceFile('statement', text))));
}

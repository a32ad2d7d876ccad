import type { TextFix } from '../../base/edits';
import type { Span } from '../../base/source';
import { NEWEST_VERSION } from '../../postgres/versions';
import type { Gap, Unreadable } from '../../sql/command';
import { hasPlaceholder } from '../../sql/templates';
import { ANY_EFFECT, definitionOf, effectsOf, testOfPattern } from '../commands/effects';
import { forgetAbsenceOf, markUnknown } from '../commands/mark-unknown';
import type { Scope } from '../commands/scope';
import { Refused } from '../model/notes';
import { type Frame, mayBeSkipped } from '../plpgsql/frame';

// How the replay goes on after text that gives it no command to run.

const TEMPLATE = {
  what: 'Replint cannot parse this statement until its placeholders are filled in',
  remedy: 'Use placeholders only for names and values, or review the rendered file.',
};
const WHOLE_STATEMENTS = {
  what: 'Replint cannot see the SQL that this placeholder stands for',
  remedy: 'Write its statements out, or review the rendered file.',
};
const TOO_NEW = {
  what: `Replint cannot parse this statement, which may be for a release after ${NEWEST_VERSION}`,
  remedy: 'Correct it, or upgrade Replint.',
};
const OTHER_LANGUAGE = {
  what: 'Replint cannot follow this code, which changes the schema',
  remedy: 'Write those statements in SQL or PL/pgSQL, without recursion.',
};
/** A placeholder for whole statements mends nothing, unless its own words suggest that it does. */
const MAY_MEND =
  /identit|replica|primary|publi[cs][ah]|(?<![a-z])(?:pk|keys?)(?![a-z])|\b(?:template|include|import|render)\b/i;

function addSemicolon(after: Span): TextFix {
  return { title: 'Add the semicolon', safety: 'safe', edits: [{ span: { ...after, start: after.end }, text: ';' }] };
}

/** The server refuses both statements. They are replayed as their author meant them. */
export function noteMissingSemicolon(scope: Scope, after: Span): void {
  const { statement } = scope.execution;
  const [word = ''] = /^\w+/.exec(statement.text) ?? [];
  const site = scope.site({ ...statement.span, end: Math.min(statement.span.end, statement.span.start + word.length) });
  const error = `syntax error at or near "${word}"`;
  const advice = 'The statement before it needs a semicolon.';
  scope.log.notes.push({ kind: 'refusal', of: 'syntax', site, statement, error, advice, fixes: [addSemicolon(after)] });
}

export function skipUnparsed(scope: Scope, command: Unreadable, frame: Frame): void {
  const { error, span, sketch, isReplication, isTemplate, lacksSemicolon } = command;
  if (isTemplate && hasPlaceholder(sketch.verb)) {
    markUnknown(scope, WHOLE_STATEMENTS, MAY_MEND.test(scope.execution.statement.text) ? ANY_EFFECT : []);
  } else if (isTemplate || scope.catalog.version > NEWEST_VERSION) {
    const effects = effectsOf(sketch, undefined, mayBeSkipped(frame));
    if (effects.length > 0) markUnknown(scope, isTemplate ? TEMPLATE : TOO_NEW, effects);
  } else if (isReplication) {
    throw new Refused('syntax', 'syntax_error', span, error, { fixes: lacksSemicolon ? [addSemicolon(span)] : [] });
  } else forgetAbsenceOf(scope, sketch);
}

/** Code in another language changes the schema only if it names a command that does. */
export function skipCode(scope: Scope, text: string): void {
  const changes =
    /\b(?:create|alter|drop)\s+(?:unlogged\s+|unique\s+)?(?:table|index|schema|publication|subscription|[^\w\s])/i;
  if (changes.test(text)) markUnknown(scope, OTHER_LANGUAGE, ANY_EFFECT);
}

export function skipGap(scope: Scope, gap: Gap): void {
  const { tables } = gap;
  markUnknown(scope, gap, tables === 'any' ? ANY_EFFECT : tables.flatMap((name) => definitionOf(testOfPattern(name))));
}

export function skipMissingFile(scope: Scope, path: string): void {
  const what = `Replint cannot find the included file ${path}`;
  skipGap(scope, {
    what,
    remedy: 'Add it to the project, and name it by its path from this file with \\ir.',
    tables: 'any',
  });
}

import { isAbsolute } from 'node:path';
import { pathWithin } from '../../base/paths';
import type { Span } from '../../base/source';
import type { Failure, Finding } from '../../review/finding';
import { EXIT } from '../exit';

export const FORMATS = ['text', 'json', 'sarif', 'github'] as const;
export type Format = (typeof FORMATS)[number];

/** What the commands that give findings print. */
export interface Outcome {
  readonly findings: readonly Finding[];
  readonly failures: readonly Failure[];
  /** What was reviewed, as in "3 files". */
  readonly subject: string;
  /** The findings are about running servers, so the mend is SQL to run and not an edit. */
  readonly isLive?: boolean;
  /** More top-level fields for JSON. */
  readonly fields?: Readonly<Record<string, unknown>>;
}

/** Lines and columns start at 1, columns count UTF-16 units, and the end is the first position after the range. */
export interface Location {
  file: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

export function displayPath(path: string): string {
  return isAbsolute(path) ? pathWithin(process.cwd(), path) || '.' : path;
}

/** A pulled catalog is no file that the reader could open. */
export function canOpen({ file }: Span, isLive: boolean): boolean {
  return !isLive || isAbsolute(file.path);
}

export function locate({ file, start, end }: Span): Location {
  const [from, to] = [file.positionAt(start), file.positionAt(end)];
  return {
    file: displayPath(file.path),
    line: from.line + 1,
    column: from.character + 1,
    endLine: to.line + 1,
    endColumn: to.character + 1,
  };
}

export function describeFailure({ path, span, message }: Failure): string {
  return `${displayPath(path)}${span ? `:${locate(span).line}` : ''}: not reviewed: ${message}`;
}

export function exitStatus({ findings, failures }: Outcome, maxWarnings = Infinity): number {
  if (failures.length > 0) return EXIT.couldNotRun;
  const warnings = findings.filter(({ severity }) => severity === 'warning').length;
  return warnings > maxWarnings || findings.some(({ severity }) => severity === 'error') ? EXIT.problems : EXIT.clean;
}

import { isDeepStrictEqual } from 'node:util';
import { type Connection, type Diagnostic, DiagnosticSeverity } from 'vscode-languageserver/node';
import { groupBy } from '../base/collections';
import type { Span } from '../base/source';
import type { Failure, Finding } from '../review/finding';
import { type Addresses, DOCS_URI, rangeOf, START_OF_FILE } from './addresses';

const SEVERITIES = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  info: DiagnosticSeverity.Information,
};

export function diagnosticOf(
  { rule, severity, span, message, help, related }: Finding,
  addresses: Addresses,
): Diagnostic {
  return {
    range: rangeOf(span),
    severity: SEVERITIES[severity],
    source: 'replint',
    code: rule,
    codeDescription: { href: `${DOCS_URI}/rules/${rule}.md` },
    message: help === undefined ? message : `${message}\n${help}`,
    relatedInformation: related.map((each) => ({ location: addresses.locationOf(each.span), message: each.message })),
  };
}

function failureDiagnostic({ span, message }: Failure): Diagnostic {
  return {
    range: span ? rangeOf(span) : START_OF_FILE,
    severity: DiagnosticSeverity.Error,
    source: 'replint',
    message: `Not fully reviewed: ${message}`,
  };
}

/** What one file has to show. */
interface FileProblems {
  readonly findings: readonly Finding[];
  readonly failures: readonly Failure[];
}

/** Tells the client only what it does not know yet. */
export class DiagnosticPublisher {
  /** What the client shows now, by path, for files that have diagnostics. */
  readonly #shown = new Map<string, FileProblems & { uri: string }>();

  constructor(
    private readonly connection: Connection,
    private readonly addresses: Addresses,
  ) {}

  /** An edited document always gets an answer, since the editor has moved its squiggles along with the text. */
  publish(
    findings: readonly Finding[],
    failures: readonly Failure[],
    editedVersions: ReadonlyMap<string, number>,
  ): void {
    const findingsByPath = groupBy(findings, ({ span }) => span.file.path);
    const failuresByPath = groupBy(failures, ({ path }) => path);
    const paths = [editedVersions, this.#shown, findingsByPath, failuresByPath].flatMap((each) => [...each.keys()]);
    for (const path of new Set(paths)) {
      const uri = this.addresses.uriOf(path);
      const now = { uri, findings: findingsByPath.get(path) ?? [], failures: failuresByPath.get(path) ?? [] };
      const shown = this.#shown.get(path);
      // Equal findings replace the old ones too, which would keep their whole review in memory.
      if (now.findings.length + now.failures.length > 0) this.#shown.set(path, now);
      else this.#shown.delete(path);
      if (shown && !editedVersions.has(path) && looksSame(shown, now)) continue;

      if (shown && shown.uri !== uri) void this.connection.sendDiagnostics({ uri: shown.uri, diagnostics: [] });
      const diagnostics = [
        ...now.findings.map((finding) => diagnosticOf(finding, this.addresses)),
        ...now.failures.map(failureDiagnostic),
      ];
      void this.connection.sendDiagnostics({ uri, version: editedVersions.get(path), diagnostics });
    }
  }
}

function looksSame(shown: FileProblems, now: FileProblems): boolean {
  return (
    areSame(shown.failures, now.failures, isSameNote) &&
    areSame(
      shown.findings,
      now.findings,
      (a, b) =>
        a.rule === b.rule &&
        a.severity === b.severity &&
        a.help === b.help &&
        isSameNote(a, b) &&
        areSame(a.related, b.related, isSameNote),
    )
  );
}

function areSame<Item>(these: readonly Item[], those: readonly Item[], isSame: (a: Item, b: Item) => boolean): boolean {
  return these.length === those.length && these.every((item, at) => isSame(item, those[at] as Item));
}

function isSameNote(a: Pick<Failure, 'message' | 'span'>, b: Pick<Failure, 'message' | 'span'>): boolean {
  return a.message === b.message && (a.span && b.span ? isSamePlace(a.span, b.span) : a.span === b.span);
}

function isSamePlace(a: Span, b: Span): boolean {
  if (a.file === b.file) return a.start === b.start && a.end === b.end;
  return a.file.path === b.file.path && isDeepStrictEqual(rangeOf(a), rangeOf(b));
}

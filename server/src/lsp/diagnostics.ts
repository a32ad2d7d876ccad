import { type Connection, type Diagnostic, DiagnosticSeverity } from 'vscode-languageserver/node';
import { appendTo } from '../base/collections';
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

/** Tells the client only what it does not know yet. */
export class DiagnosticPublisher {
  /** What the client shows now, by path, for files that have diagnostics. */
  readonly #shown = new Map<string, { uri: string; json: string }>();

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
    const byPath = new Map<string, Diagnostic[]>(
      [...editedVersions.keys(), ...this.#shown.keys()].map((path) => [path, []]),
    );
    for (const finding of findings) appendTo(byPath, finding.span.file.path, diagnosticOf(finding, this.addresses));
    for (const failure of failures) appendTo(byPath, failure.path, failureDiagnostic(failure));

    for (const [path, diagnostics] of byPath) {
      const uri = this.addresses.uriOf(path);
      const json = JSON.stringify(diagnostics);
      const shown = this.#shown.get(path);
      if (shown?.json === json && !editedVersions.has(path)) continue;
      if (shown && shown.uri !== uri) void this.connection.sendDiagnostics({ uri: shown.uri, diagnostics: [] });
      void this.connection.sendDiagnostics({ uri, version: editedVersions.get(path), diagnostics });
      if (diagnostics.length > 0) this.#shown.set(path, { uri, json });
      else this.#shown.delete(path);
    }
  }
}

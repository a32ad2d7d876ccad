import { Diagnostic, DiagnosticSeverity, Range, Uri } from 'vscode';
import type { Finding, Span } from '../../../server/src/api/live';

const SEVERITIES = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
  info: DiagnosticSeverity.Information,
};

export function rangeOf({ file, start, end }: Span): Range {
  const [from, to] = [file.positionAt(start), file.positionAt(end)];
  return new Range(from.line, from.character, to.line, to.character);
}

/** For the findings that take a server to make, and so never reach the language server. */
export function diagnosticOf({ rule, severity, span, message, help }: Finding, extension: Uri): Diagnostic {
  const text = help === undefined ? message : `${message}\n${help}`;
  return Object.assign(new Diagnostic(rangeOf(span), text, SEVERITIES[severity]), {
    source: 'replint',
    code: { value: rule, target: Uri.joinPath(extension, 'docs', 'rules', `${rule}.md`) },
  });
}

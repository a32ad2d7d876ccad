import { printable } from '../../base/printable';
import type { Span } from '../../base/source';
import { describeObject } from '../../postgres/database-object';
import { canOpen, describeFailure, locate, type Outcome } from './reported';
import { repositoryPath } from './repository-path';

const COMMANDS = { error: 'error', warning: 'warning', info: 'notice' };

const data = (text: string): string => printable(text.replace(/[%\r\n]/g, encodeURIComponent));
const property = (text: string): string => data(text).replace(/[:,]/g, encodeURIComponent);

function locationProperties(span: Span): string {
  const { line, column, endLine, endColumn } = locate(span);
  // GitHub drops an annotation that has columns and spans lines.
  const columns = line === endLine ? `,col=${column},endColumn=${endColumn}` : '';
  return `file=${property(repositoryPath(span.file.path))},line=${line},endLine=${endLine}${columns},`;
}

/** Workflow commands, which GitHub Actions turns into annotations. */
export function formatGithub({ findings, failures, isLive = false }: Outcome): string {
  const annotations = findings.map(({ rule, severity, span, message, help, object }) => {
    const [place, heading] = canOpen(span, isLive)
      ? [locationProperties(span), undefined]
      : ['', object && describeObject(object)];
    const text = [heading, message, help].filter(Boolean).join('\n');
    return `::${COMMANDS[severity]} ${place}title=${rule}::${data(text)}\n`;
  });
  return [
    ...annotations,
    ...failures.map((failure) => {
      const place = failure.span && canOpen(failure.span, true) ? locationProperties(failure.span) : '';
      return `::error ${place}title=replint::${data(describeFailure(failure))}\n`;
    }),
  ].join('');
}

import { printable } from '../../sql/printable';
import { describeFailure, locate, type Outcome } from './reported';

const COMMANDS = { error: 'error', warning: 'warning', info: 'notice' };

const data = (text: string): string => printable(text.replace(/[%\r\n]/g, encodeURIComponent));
const property = (text: string): string => data(text).replace(/[:,]/g, encodeURIComponent);

/** Workflow commands, which GitHub Actions turns into annotations. */
export function formatGithub({ findings, failures }: Outcome): string {
  const annotations = findings.map(({ rule, severity, span, message, help }) => {
    const { file, line, column, endLine, endColumn } = locate(span);
    // GitHub drops an annotation that has columns and spans lines.
    const columns = line === endLine ? `,col=${column},endColumn=${endColumn}` : '';
    return `::${COMMANDS[severity]} file=${property(file)},line=${line},endLine=${endLine}${columns},title=${rule}::${data(help ? `${message}\n${help}` : message)}\n`;
  });
  return [
    ...annotations,
    ...failures.map((failure) => `::error title=replint::${data(describeFailure(failure))}\n`),
  ].join('');
}

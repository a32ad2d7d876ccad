import type { Span } from '../../server/src/base/source';
import type { Finding } from '../../server/src/review/finding';

const place = ({ file, start, end }: Span) => `${file.path}:${start}-${end}`;

/** All that a user can see of some findings, as plain data. */
export function describeFindings(findings: readonly Finding[]) {
  return findings.map((finding) => ({
    ...finding,
    span: place(finding.span),
    related: finding.related.map(({ span, message }) => [place(span), message]),
    fixes: finding.fixes().map((fix) => ({ ...fix, edits: fix.edits.map(({ span, text }) => [place(span), text]) })),
  }));
}

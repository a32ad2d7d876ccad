import { describeObject } from '../../postgres/database-object';
import { displayPath, locate, type Outcome } from './reported';

export function formatJson({ findings, failures, fields }: Outcome): string {
  const report = {
    findings: findings.map((finding) => ({
      rule: finding.rule,
      severity: finding.severity,
      message: finding.message,
      help: finding.help ?? null,
      object: finding.object ? describeObject(finding.object) : null,
      ...locate(finding.span),
      related: finding.related.map(({ span, message }) => ({ message, ...locate(span) })),
      fixes: finding.fixes().map(({ title, safety, edits, migration = [] }) => ({
        title,
        safe: safety === 'safe',
        edits: edits.map(({ span, text }) => ({ ...locate(span), text })),
        migration: migration.map((step) =>
          step.file === undefined ? step : { ...step, file: displayPath(step.file) },
        ),
      })),
    })),
    failures: failures.map(({ path, message }) => ({ file: displayPath(path), message })),
    ...fields,
  };
  return `${JSON.stringify(report, null, 2)}\n`;
}

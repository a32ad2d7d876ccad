import type { Log, PhysicalLocation, Run } from 'sarif';
import { version } from '../../../../package.json';
import type { Span } from '../../base/source';
import { describeObject } from '../../postgres/database-object';
import { RULE_INFO } from '../../rules';
import { describeFailure, locate, type Outcome } from './reported';

const LEVELS = { error: 'error', warning: 'warning', info: 'note' } as const;

function physicalLocation(span: Span): PhysicalLocation {
  const { file, line, column, endLine, endColumn } = locate(span);
  return {
    artifactLocation: { uri: file.split('/').map(encodeURIComponent).join('/') },
    region: { startLine: line, startColumn: column, endLine, endColumn },
  };
}

export function formatSarif({ findings, failures }: Outcome): string {
  const rules = [...RULE_INFO.values()];
  const run: Run = {
    tool: {
      driver: {
        name: 'Replint',
        version,
        rules: rules.map(({ id, severity, summary, page }) => ({
          id,
          shortDescription: { text: summary },
          help: { text: `${page.problem}\n\n${page.remedy}`, markdown: `${page.problem}\n\n${page.remedy}` },
          defaultConfiguration: { level: LEVELS[severity] },
        })),
      },
    },
    columnKind: 'utf16CodeUnits',
    invocations: [
      {
        executionSuccessful: failures.length === 0,
        toolExecutionNotifications: failures.map((failure) => ({
          level: 'error',
          message: { text: describeFailure(failure) },
        })),
      },
    ],
    results: findings.map(({ rule, severity, span, message, help, object, related }) => ({
      ruleId: rule,
      ruleIndex: rules.findIndex(({ id }) => id === rule),
      level: LEVELS[severity],
      message: { text: help ? `${message} ${help}` : message },
      locations: [
        {
          physicalLocation: physicalLocation(span),
          logicalLocations: object ? [{ name: describeObject(object) }] : undefined,
        },
      ],
      relatedLocations: related.map((other, id) => ({
        id,
        message: { text: other.message },
        physicalLocation: physicalLocation(other.span),
      })),
    })),
  };
  const log: Log = { $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] };
  return `${JSON.stringify(log, null, 2)}\n`;
}

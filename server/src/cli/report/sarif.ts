import type { Log, PhysicalLocation, Run } from 'sarif';
import { version } from '../../../../package.json';
import type { Span } from '../../base/source';
import { describeObject } from '../../postgres/database-object';
import { RULE_INFO } from '../../rules';
import { canOpen, describeFailure, locate, type Outcome } from './reported';
import { repositoryPath } from './repository-path';

const LEVELS = { error: 'error', warning: 'warning', info: 'note' } as const;

function physicalLocation(span: Span): PhysicalLocation {
  const { line, column, endLine, endColumn } = locate(span);
  return {
    artifactLocation: { uri: repositoryPath(span.file.path).split('/').map(encodeURIComponent).join('/') },
    region: { startLine: line, startColumn: column, endLine, endColumn },
  };
}

export function formatSarif({ findings, failures, isLive = false }: Outcome): string {
  const rules = [...RULE_INFO.values()];
  const run: Run = {
    tool: {
      driver: {
        name: 'Replint',
        version,
        rules: rules.map(({ id, severity, summary, page }) => ({
          id,
          shortDescription: { text: summary },
          fullDescription: { text: page.problem.split('\n\n', 1).join('').replaceAll('\n', ' ') },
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
          // A pulled catalog is no file, so the object alone says where the finding is.
          physicalLocation: canOpen(span, isLive) ? physicalLocation(span) : undefined,
          logicalLocations: object ? [{ name: describeObject(object) }] : undefined,
        },
      ],
      relatedLocations: related
        .filter((other) => canOpen(other.span, isLive))
        .map((other, id) => ({
          id,
          message: { text: other.message },
          physicalLocation: physicalLocation(other.span),
        })),
    })),
  };
  const log: Log = { $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] };
  return `${JSON.stringify(log, null, 2)}\n`;
}

import type { Edit } from '../base/edits';
import { editsSql } from '../changes/edit-context';
import type { Fix } from '../changes/fix';
import type { Policy } from '../project/config/policy';
import { isConfigEdit } from '../project/consumers/entry';
import type { PlanWithPolicy, Project } from '../project/project';
import { managerOf } from '../replication/connector-tables';
import type { Topology } from '../replication/topology';
import { RULES } from '../rules';
import type { Report, RuleInfo, Severity } from '../rules/rule';
import { splitText } from '../sql/split';
import type { Failure, Finding } from './finding';
import { isSuppressed } from './suppression';

export interface PlanResult {
  readonly findings: Finding[];
  readonly failures: Failure[];
}

const SEVERITIES: readonly Severity[] = ['info', 'warning', 'error'];

/** Runs every rule. One that throws costs only its own findings. */
export function judge(plan: PlanWithPolicy, topology: Topology, project: Project): PlanResult {
  const failures: Failure[] = topology.deployment.notes.flatMap((note) =>
    note.kind === 'past-limit' ? [{ path: note.site.span.file.path, span: note.site.span, message: note.problem }] : [],
  );
  const findings = RULES.filter(({ id }) => plan.policy.levelOf(id) !== 'off').flatMap((rule) => {
    try {
      return toFindings(rule, rule.check(topology), plan.policy, project, topology);
    } catch (error) {
      failures.push(internalFailure(plan, `rule ${rule.id}`, error));
      return [];
    }
  });
  return { findings, failures };
}

export function internalFailure({ histories, key }: PlanWithPolicy, part: string, error: unknown): Failure {
  const path = histories.at(-1)?.scripts.at(-1)?.file.path ?? key;
  return {
    path,
    message: `${part} failed on this file or its history, which is a bug in Replint: ${error instanceof Error ? error.message : String(error)}`,
  };
}

/** Applies severities and suppressions. */
export function toFindings(
  rule: RuleInfo,
  reports: Iterable<Report>,
  policy: Policy,
  project: Project,
  topology?: Topology,
): Finding[] {
  const level = policy.levelOf(rule.id);
  const findings: Finding[] = [];
  if (level === 'off') return findings;
  for (const { at, message, help, object, related = [], atMost = 'error', fixes } of reports) {
    const { path } = at.file;
    const script = project.scriptOf(path);
    // A config may lie under another replint.json than the migrations that it is judged with.
    const governing = project.configs.get(path) ? project.policyOf(path) : policy;
    if (governing.ignores(rule.id, path) || governing.levelOf(rule.id) === 'off') continue;
    if (script && isSuppressed(script, rule.id, at.start)) continue;
    // A severity that the user chose holds for assumptions too, but makes no note an error.
    const cap = level && atMost !== 'info' ? 'error' : atMost;
    const severity = SEVERITIES[Math.min(SEVERITIES.indexOf(level ?? rule.severity), SEVERITIES.indexOf(cap))] ?? cap;
    const usableFixes = (): Fix[] => (fixes?.() ?? []).flatMap((fix) => fitToFiles(fix, project, topology) ?? []);
    findings.push({ rule: rule.id, severity, span: at, message, help, object, related, fixes: usableFixes });
  }
  return findings;
}

/** A migration runs before a connector or an operator has made its publication, and they undo what it does to their tables. */
function altersDeclaredPublication(topology: Topology, { migration = [] }: Fix): boolean {
  if (topology.deployment.declared.length === 0) return false;
  return migration.some(({ node, sql = '' }) =>
    splitText(sql).some(({ command }) => {
      const name = command.kind === 'publication' && command.verb !== 'create' ? command.publication.name : '';
      const publication = topology.deployment.catalogs.get(node)?.publications.get(name);
      return publication !== undefined && managerOf(topology, publication) !== undefined;
    }),
  );
}

/** Gives edits their file's line ends, and drops those that would change text which is not SQL in that place. */
function fitToFiles(fix: Fix, project: Project, topology: Topology | undefined): Fix | undefined {
  if (topology && altersDeclaredPublication(topology, fix)) return undefined;
  const fitted = fix.edits.flatMap((edit) => {
    const code = project.scriptOf(edit.span.file.path)?.code;
    return code ? code.fit(edit) : edit;
  });
  const edits = fitted.every(
    (edit): edit is Edit => edit !== undefined && (!topology || isConfigEdit(edit) || editsSql(topology, edit)),
  )
    ? fitted.map(({ span, text }) => ({ span, text: text.replace(/\r?\n/g, span.file.eol) }))
    : [];
  return edits.length > 0 || fix.migration ? { ...fix, edits } : undefined;
}

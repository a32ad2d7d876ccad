import { window } from 'vscode';
import {
  askAndPlan,
  quoteQualified,
  SplitRequest,
  type SplitSubject,
  type TreeNode,
  TreeRequest,
  waysProblem,
} from '../../../server/src/api/language';
import { openSql } from '../open';
import { plainText } from '../plain-text';
import type { LanguageServer } from './language-server';

/** A table by its names, as the live panel and key bindings give it, or a node of the tree. */
export type SplitArgument = (SplitSubject & { schema?: string }) | { subject: SplitSubject };

export async function splitTable(server: LanguageServer, table?: SplitArgument): Promise<void> {
  const client = await server.start();
  const subject = table ? splitSubjectIn(table) : await pickTable(await client.sendRequest(TreeRequest));
  if (!subject) return;
  const result = await askAndPlan({
    plan: (answers) => client.sendRequest(SplitRequest, { ...subject, ...answers }),
    askForNode: async (placeHolder, nodes) =>
      window.showQuickPick(nodes, { title: `Split ${subject.table}`, placeHolder }),
    askForWays: () => askForWays(subject.table),
  });
  if (!result) return;
  if ('refusal' in result) void window.showWarningMessage(plainText(result.refusal));
  else await openSql(result.sql);
}

function splitSubjectIn(given: SplitArgument): SplitSubject {
  if ('subject' in given) return given.subject;
  const { schema, table, ...rest } = given;
  return { ...rest, table: quoteQualified(schema, table) };
}

async function pickTable(tree: readonly TreeNode[]): Promise<SplitSubject | undefined> {
  // Several publications may have a table.
  const items = [...new Map(tableItems(tree).map((item) => [`${item.label} ${item.description}`, item])).values()];
  if (items.length === 0) {
    const table = await window.showInputBox({ title: 'Split a Table', prompt: 'Which table, as SQL spells it?' });
    return table ? { table, uri: window.activeTextEditor?.document.uri.toString() } : undefined;
  }
  return (await window.showQuickPick(items, { title: 'Split a Table', placeHolder: 'A published table' }))?.subject;
}

/** `place` names the project and the node that the tree has come through. */
function tableItems(
  nodes: readonly TreeNode[],
  place: readonly string[] = [],
): { label: string; description: string; subject: SplitSubject }[] {
  return nodes.flatMap(({ kind, label, subject, children }) =>
    subject
      ? { label, description: place.join(', '), subject }
      : tableItems(children, kind === 'project' || kind === 'node' ? [...place, label] : place),
  );
}

async function askForWays(table: string): Promise<number | undefined> {
  const answer = await window.showInputBox({
    title: `Split ${table}`,
    prompt: 'Over how many subscriptions? Each one decodes all of the WAL.',
    value: '4',
    validateInput: (text) => waysProblem(Number(text)),
  });
  return answer === undefined ? undefined : Number(answer);
}

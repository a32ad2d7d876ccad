import { window } from 'vscode';
import { waysProblem } from '../../server/src/ide/split/ways';
import { SplitRequest, type SplitSubject, type TreeNode, TreeRequest } from '../../server/src/lsp/protocol';
import { quoteQualified } from '../../server/src/sql/quote';
import type { LanguageServer } from './language-server';
import { openSql } from './open';
import { plainText } from './plain-text';

/** A table by its names, as the live panel and key bindings give it, or a node of the tree. */
export type TableToSplit = (SplitSubject & { schema?: string }) | { subject: SplitSubject };

export async function splitTable(server: LanguageServer, table?: TableToSplit): Promise<void> {
  const client = await server.start();
  const subject = table ? subjectOf(table) : await pickTable(await client.sendRequest(TreeRequest));
  const ways = subject && (await askForWays(subject.table));
  if (!ways) return;
  const result = await client.sendRequest(SplitRequest, { ...subject, ways });
  if ('refusal' in result) void window.showWarningMessage(plainText(result.refusal));
  else await openSql(result.sql);
}

function subjectOf(given: TableToSplit): SplitSubject {
  if ('subject' in given) return given.subject;
  const { schema, table, ...rest } = given;
  return { ...rest, table: quoteQualified(schema, table) };
}

async function pickTable(tree: readonly TreeNode[]): Promise<SplitSubject | undefined> {
  const subjectsIn = (nodes: readonly TreeNode[]): SplitSubject[] =>
    nodes.flatMap(({ subject, children }) => subject ?? subjectsIn(children));
  const subjects = new Map(subjectsIn(tree).map((subject) => [JSON.stringify(subject), subject]));
  if (subjects.size === 0) {
    const table = await window.showInputBox({ title: 'Split a Table', prompt: 'Which table, as SQL spells it?' });
    return table ? { table, uri: window.activeTextEditor?.document.uri.toString() } : undefined;
  }
  const items = [...subjects.values()].map((subject) => ({ label: subject.table, description: subject.from, subject }));
  return (await window.showQuickPick(items, { title: 'Split a Table', placeHolder: 'A published table' }))?.subject;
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

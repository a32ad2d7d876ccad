import { window } from 'vscode';
import {
  askAndPlan,
  quoteQualified,
  type SplitDialogue,
  SplitRequest,
  splitRunbook,
  type SplitSubject,
  type TreeNode,
  TreeRequest,
  waysProblem,
} from '../../../server/src/api/language';
import type { SavedConnection } from '../connections/saved-connections';
import type { RunbookTabs } from '../panel/runbook-tabs';
import { plainText } from '../plain-text';
import type { LanguageServer } from './language-server';

/** A table by its names, as the live panel and key bindings give it, or a node of the tree. */
export interface SplitArgument extends Partial<SplitSubject> {
  readonly schema?: string;
  readonly subject?: SplitSubject;
  /** The connection to plan on, in place of the files. */
  readonly servers?: SavedConnection;
}

export interface SplitServices {
  readonly server: LanguageServer;
  readonly runbooks: RunbookTabs;
  openGuide(): Promise<void>;
  /** Reads a connection's servers, after asking which one is meant. Undefined if the user gives up. */
  livePlanner(connection?: SavedConnection): Promise<SplitDialogue['plan'] | undefined>;
}

export async function splitTable(services: SplitServices, given: SplitArgument = {}): Promise<void> {
  const client = await services.server.start();
  const { schema, table, servers, subject: ofNode, ...rest } = given;
  const named = table === undefined ? ofNode : { ...rest, table: quoteQualified(schema, table) };
  const subject = named ?? (await pickTable(await client.sendRequest(TreeRequest)));
  if (!subject) return;
  const { uri, ...answers } = subject;
  const title = `Split ${subject.table}`;
  let plan: SplitDialogue['plan'] = (request) => client.sendRequest(SplitRequest, { ...request, uri });
  const useServers = async (connection?: SavedConnection): Promise<boolean> => {
    const planner = await services.livePlanner(connection);
    plan = planner ?? plan;
    return planner !== undefined;
  };
  if (servers && !(await useServers(servers))) return;

  const dialogue: SplitDialogue = {
    plan: (request) => plan(request),
    pick: async (placeHolder, options) => window.showQuickPick(options, { title, placeHolder, ignoreFocusOut: true }),
    type: async (question, value) =>
      window.showInputBox({ title, prompt: plainText(question), value, ignoreFocusOut: true }),
    askForWays: () => askForWays(title),
    offer: async (message, buttons) => window.showWarningMessage(plainText(message), ...buttons),
    openGuide: () => services.openGuide(),
    useServers,
  };
  const script = await askAndPlan(dialogue, answers);
  if (script) services.runbooks.show(splitRunbook(script));
}

const OTHER_TABLE = {
  label: 'Another table…',
  description: 'such as one that only the servers have',
  subject: undefined,
};

async function pickTable(tree: readonly TreeNode[]): Promise<SplitSubject | undefined> {
  const title = 'Split a Table';
  // Several publications may have a table.
  const items = [...new Map(tableItems(tree).map((item) => [`${item.label} ${item.description}`, item])).values()];
  const chosen =
    items.length > 0
      ? await window.showQuickPick([...items, OTHER_TABLE], { title, placeHolder: 'A published table' })
      : OTHER_TABLE;
  if (chosen !== OTHER_TABLE) return chosen?.subject;
  const table = await window.showInputBox({ title, prompt: 'Which table, as SQL spells it?' });
  return table ? { table, uri: window.activeTextEditor?.document.uri.toString() } : undefined;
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

async function askForWays(title: string): Promise<number | undefined> {
  const answer = await window.showInputBox({
    title,
    prompt: 'Over how many subscriptions? Each one decodes all of the WAL.',
    value: '4',
    ignoreFocusOut: true,
    validateInput: (text) => waysProblem(Number(text)),
  });
  return answer === undefined ? undefined : Number(answer);
}

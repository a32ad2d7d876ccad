// The commands as far as LSP alone can carry them out. VS Code has an input box, a page of steps and a peek view.
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ErrorCodes, type Location, ResponseError } from 'vscode-languageserver/node';
import { printable } from '../base/printable';
import { createFiles } from '../disk/write';
import { COMMANDS, type SplitSubject } from '../ide/protocol';
import type { Runbook } from '../ide/runbook';
import { askAndPlan, type SplitDialogue } from '../split/ask-and-plan';
import { DOCS_URI, START_OF_FILE } from './addresses';
import type { RequestContext } from './context';
import { plan, writeSubscriberFiles } from './deploy';
import { split } from './split';

const USUAL_WAYS = [2, 4, 8, 16];

export function serveCommands(context: RequestContext): void {
  context.connection.onExecuteCommand(async ({ command, arguments: given }) => {
    await context.whenReady();
    const argument: unknown = given?.[0];
    switch (command) {
      case COMMANDS.planSplit:
        return askAndSplit(context, argument as SplitSubject);
      case COMMANDS.openSql:
        return openSql(context, argument as string);
      case COMMANDS.showSteps:
        return showSteps(context, argument as Runbook);
      case COMMANDS.showPlan:
        return showPlan(context, argument as string);
      case COMMANDS.writeSubscriberFiles:
        return writeAndShow(context, argument as string);
      case COMMANDS.showLocations:
        return show(context, (argument as Location[])[0]);
      default:
        throw new ResponseError(ErrorCodes.InvalidParams, `Replint has no command ${command}.`);
    }
  });
}

async function askAndSplit(context: RequestContext, { uri, ...answers }: SplitSubject): Promise<void> {
  const { window } = context.connection;
  const ask = async (question: string, options: readonly string[]): Promise<string | undefined> =>
    (await window.showInformationMessage(question, ...options.map((title) => ({ title }))))?.title;
  const dialogue: SplitDialogue = {
    plan: ({ ways, ...given }) => split(context, { ...given, uri }, ways),
    pick: ask,
    offer: ask,
    askForWays: async () => {
      const answer = await ask(`Split ${answers.table} over how many subscriptions?`, USUAL_WAYS.map(String));
      return answer === undefined ? undefined : Number(answer);
    },
    openGuide: () => show(context, { uri: `${DOCS_URI}/splitting.md`, range: START_OF_FILE }),
  };
  const script = await askAndPlan(dialogue, answers);
  if (script) await openSql(context, script.psql);
}

async function showPlan(context: RequestContext, uri: string): Promise<void> {
  const result = plan(context, uri);
  if ('problem' in result) context.connection.window.showWarningMessage(result.problem);
  else await showSteps(context, result);
}

async function writeAndShow(context: RequestContext, uri: string): Promise<void> {
  const result = writeSubscriberFiles(context, uri);
  if ('problem' in result) {
    context.connection.window.showWarningMessage(result.problem);
    return;
  }
  for (const { path } of result) await show(context, { uri: context.addresses.uriOf(path), range: START_OF_FILE });
}

/** The script of the first procedure numbers its steps in comments. The rest of the page stands above it. */
function showSteps(context: RequestContext, { summary, sections }: Runbook): Promise<void> {
  const remarks = [summary, ...sections.flatMap((section) => section.remarks ?? [])];
  const comments = remarks
    .flatMap(({ text, details = [] }) => [text, ...details])
    .map((line) => `-- ${printable(line)}\n`);
  const [first] = sections.flatMap((section) => section.procedures ?? []);
  return openSql(context, comments.join('') + (first ? `\n${first.script}` : ''));
}

/** LSP has no way to open an untitled buffer, and a file in the project would join its history. */
async function openSql(context: RequestContext, sql: string): Promise<void> {
  const path = join(mkdtempSync(join(tmpdir(), 'replint-')), 'script.sql');
  createFiles([{ path, text: sql }]);
  await show(context, { uri: context.addresses.uriOf(path), range: START_OF_FILE });
}

async function show({ connection, client, addresses }: RequestContext, location: Location | undefined): Promise<void> {
  if (!location) return;
  const { uri, range } = location;
  if (client.window?.showDocument?.support)
    await connection.window.showDocument({ uri, selection: range, takeFocus: true });
  else connection.window.showInformationMessage(`See ${addresses.pathOf(uri)}:${range.start.line + 1}`);
}

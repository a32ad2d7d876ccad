// The commands as far as LSP alone can carry them out. The VS Code client has its own input box, editor and peek view.
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ErrorCodes, type Location, ResponseError } from 'vscode-languageserver/node';
import { createFiles } from '../disk/write';
import { COMMANDS, type SplitSubject } from '../ide/protocol';
import { askAndPlan } from '../split/dialogue';
import { START_OF_FILE } from './addresses';
import type { RequestContext } from './context';
import { split } from './split';

const USUAL_WAYS = [2, 4, 8, 16];

export function serveCommands(context: RequestContext): void {
  context.connection.onExecuteCommand(({ command, arguments: given }) => {
    const argument: unknown = given?.[0];
    switch (command) {
      case COMMANDS.planSplit:
        return askAndSplit(context, argument as SplitSubject);
      case COMMANDS.openSql:
        return openSql(context, argument as string);
      case COMMANDS.showLocations:
        return show(context, (argument as Location[])[0]);
      default:
        throw new ResponseError(ErrorCodes.InvalidParams, `Replint has no command ${command}.`);
    }
  });
}

async function askAndSplit(context: RequestContext, subject: SplitSubject): Promise<void> {
  const { window } = context.connection;
  const ask = async (question: string, answers: readonly string[]): Promise<string | undefined> =>
    (await window.showInformationMessage(question, ...answers.map((title) => ({ title }))))?.title;
  const result = await askAndPlan({
    plan: ({ ways, ...nodes }) => split(context, { ...subject, ...nodes }, ways),
    askForNode: ask,
    askForWays: async () => {
      const answer = await ask(`Split ${subject.table} over how many subscriptions?`, USUAL_WAYS.map(String));
      return answer === undefined ? undefined : Number(answer);
    },
  });
  if (!result) return;
  if ('refusal' in result) window.showWarningMessage(result.refusal);
  else await openSql(context, result.sql);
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

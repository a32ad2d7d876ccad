import { window } from 'vscode';
import { PlanRequest } from '../../../server/src/api/language';
import type { RunbookTabs } from '../panel/runbook-tabs';
import type { LanguageServer } from './language-server';

/** Shows the plan for a migration, by default the one in the active editor. */
export async function planDeploy(server: LanguageServer, runbooks: RunbookTabs, given?: string): Promise<void> {
  const uri = given ?? window.activeTextEditor?.document.uri.toString();
  if (uri === undefined) throw new Error('Open the migration to plan first.');
  const result = await (await server.start()).sendRequest(PlanRequest, { uri });
  if ('problem' in result) throw new Error(result.problem);
  runbooks.show(result);
}

import { type ExtensionContext, workspace } from 'vscode';
import type { LanguageClient } from 'vscode-languageclient/node';
import type { Targets } from '../../../server/src/api/live';
import type { RunbookTabs } from '../panel/runbook-tabs';
import type { StatusItem } from '../panel/status-item';
import type { SavedConnection, SavedConnections } from './saved-connections';

export interface Services {
  readonly context: ExtensionContext;
  readonly saved: SavedConnections;
  readonly status: StatusItem;
  readonly runbooks: RunbookTabs;
  readonly startClient: () => Promise<LanguageClient>;
}

/** Every way to a server leads through here. A command's `enablement` only greys out its menu entries. */
export async function targetsToConnect({ saved }: Services, { id }: SavedConnection): Promise<Targets> {
  if (!workspace.isTrusted)
    throw new Error('Replint connects to no server in Restricted Mode. Trust this workspace first.');
  return saved.targets(id);
}

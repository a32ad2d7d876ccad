import { type ServerCapabilities, TextDocumentSyncKind } from 'vscode-languageserver/node';
import { TRIGGERS } from '../ide/completion';
import { COMMANDS } from '../ide/protocol';
import { ACTION_KINDS } from './actions';

export const CAPABILITIES: ServerCapabilities = {
  textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
  hoverProvider: true,
  completionProvider: { triggerCharacters: TRIGGERS },
  definitionProvider: true,
  referencesProvider: true,
  documentSymbolProvider: { label: 'Replint' },
  workspaceSymbolProvider: true,
  codeLensProvider: {},
  codeActionProvider: { codeActionKinds: ACTION_KINDS },
  executeCommandProvider: { commands: Object.values(COMMANDS) },
  workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
};

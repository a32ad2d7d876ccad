import {
  type CodeAction,
  CodeActionKind,
  type Command,
  CreateFile,
  ResourceOperationKind,
  type TextEdit,
  type WorkspaceEdit,
} from 'vscode-languageserver/node';
import type { Edit } from '../base/edits';
import { SourceFile } from '../base/source';
import { codeActions, fixAll } from '../ide/actions';
import { AUDIT_SCHEME } from '../ide/documents';
import { COMMANDS, FIX_ALL } from '../ide/protocol';
import type { CodeAction as Action } from '../ide/results';
import type { NewMigration } from '../project/tools/tools';
import { type Addresses, rangeOf, START_OF_FILE } from './addresses';
import { offsetOf, type RequestContext } from './context';
import { planActions } from './deploy';
import { diagnosticOf } from './diagnostics';
import { splitSubjectOf } from './split';

export const ACTION_KINDS = [CodeActionKind.QuickFix, CodeActionKind.Refactor, CodeActionKind.RefactorRewrite, FIX_ALL];

export function serveActions(context: RequestContext): void {
  const { connection, addresses, client } = context;
  const createsFiles = client.workspace?.workspaceEdit?.resourceOperations?.includes(ResourceOperationKind.Create);

  connection.onCodeAction(({ textDocument: { uri }, range, context: { only } }) => {
    const { review, path, offset: start } = offsetOf(context, uri, range.start);
    const { offset: end } = offsetOf(context, uri, range.end);
    const isWanted = (kind = ''): boolean =>
      only?.some((each) => `${kind}.`.startsWith(`${each}.`)) ?? kind !== FIX_ALL;
    // A pulled catalog cannot be edited, and only the client knows the servers that its fixes are for.
    const isReadOnly = uri.startsWith(`${AUDIT_SCHEME}:`);
    const isPossible = (action: Action): boolean => {
      if (isReadOnly) return action.kind === 'split';
      if (action.kind === 'steps') return client.window?.showDocument?.support === true;
      return action.kind !== 'quickfix' || action.newFiles.length === 0 || createsFiles === true;
    };
    const actions = codeActions(review, path, start, end, new Date())
      .filter(isPossible)
      .map((action) => toProtocol(action, addresses));
    const edits = isWanted(FIX_ALL) && !isReadOnly ? fixAll(review, path) : [];
    if (edits.length > 0) {
      actions.push({ title: 'Apply all safe Replint fixes', kind: FIX_ALL, edit: workspaceEdit(edits, [], addresses) });
    }
    return [...actions, ...planActions(context, uri)].filter(({ kind }) => isWanted(kind));
  });
}

function toProtocol(action: Action, addresses: Addresses): CodeAction {
  const { title } = action;
  switch (action.kind) {
    case 'quickfix':
      return {
        title,
        kind: CodeActionKind.QuickFix,
        diagnostics: [diagnosticOf(action.finding, addresses)],
        isPreferred: action.isPreferred,
        edit: workspaceEdit(action.edits, action.newFiles, addresses),
        command: reveal(action.newFiles, addresses),
      };
    case 'fix-all':
      return { title, kind: CodeActionKind.QuickFix, edit: workspaceEdit(action.edits, [], addresses) };
    case 'steps':
      return {
        title,
        kind: CodeActionKind.QuickFix,
        diagnostics: [diagnosticOf(action.finding, addresses)],
        command: { title, command: COMMANDS.showSteps, arguments: [action.runbook] },
      };
    case 'split':
      return {
        title,
        kind: CodeActionKind.RefactorRewrite,
        command: { title, command: COMMANDS.planSplit, arguments: [splitSubjectOf(action.target, addresses)] },
      };
  }
}

/** Uses `changes`, which every client knows, unless a file has to be created. */
function workspaceEdit(edits: readonly Edit[], newFiles: readonly NewMigration[], addresses: Addresses): WorkspaceEdit {
  const changes: Record<string, TextEdit[]> = {};
  for (const { span, text } of edits) {
    (changes[addresses.uriOf(span.file.path)] ??= []).push({ range: rangeOf(span), newText: text });
  }
  if (newFiles.length === 0) return { changes };
  for (const { path, text, formerText = '' } of newFiles) {
    const whole = { file: new SourceFile(path, formerText), start: 0, end: formerText.length };
    changes[addresses.uriOf(path)] = [{ range: rangeOf(whole), newText: text }];
  }
  const created = newFiles.filter(({ formerText }) => formerText === undefined);
  return {
    documentChanges: [
      ...created.map(({ path }) => CreateFile.create(addresses.uriOf(path))),
      ...Object.entries(changes).map(([uri, edits]) => ({ textDocument: { uri, version: null }, edits })),
    ],
  };
}

function reveal(newFiles: readonly NewMigration[], addresses: Addresses): Command | undefined {
  const first = newFiles.find(({ isMigration }) => isMigration);
  if (!first) return undefined;
  const location = { uri: addresses.uriOf(first.path), range: START_OF_FILE };
  return { title: 'Open the new migration', command: COMMANDS.showLocations, arguments: [[location]] };
}

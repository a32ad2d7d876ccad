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
import { codeActions, findingsBetween, fixAll } from '../ide/actions';
import { AUDIT_SCHEME, COMMANDS, FIX_ALL, migrationScript } from '../ide/protocol';
import type { CodeAction as Action } from '../ide/results';
import type { NewMigration } from '../project/tools/tools';
import type { Finding } from '../review/finding';
import { type Addresses, rangeOf, START_OF_FILE } from './addresses';
import { offsetOf, type RequestContext } from './context';
import { diagnosticOf } from './diagnostics';
import { splitSubjectOf } from './split';

export const ACTION_KINDS = [CodeActionKind.QuickFix, CodeActionKind.RefactorRewrite, FIX_ALL];

export function serveActions(context: RequestContext): void {
  const { connection, addresses, client } = context;
  const createsFiles = client.workspace?.workspaceEdit?.resourceOperations?.includes(ResourceOperationKind.Create);

  connection.onCodeAction(({ textDocument: { uri }, range, context: { only } }) => {
    const { review, path, offset: start } = offsetOf(context, uri, range.start);
    const { offset: end } = offsetOf(context, uri, range.end);
    const isWanted = (kind = ''): boolean =>
      only?.some((each) => `${kind}.`.startsWith(`${each}.`)) ?? kind !== FIX_ALL;
    const found = codeActions(review, path, start, end, new Date());
    const actions: CodeAction[] = [];

    if (uri.startsWith(`${AUDIT_SCHEME}:`)) {
      const findings = findingsBetween(review, path, start, end);
      actions.push(...findings.flatMap((finding) => fixesToRunByHand(finding, addresses)));
      actions.push(...found.filter(({ kind }) => kind === 'split').map((action) => toProtocol(action, addresses)));
    } else {
      const possible = found.filter(
        (action) => action.kind !== 'quickfix' || action.newFiles.length === 0 || createsFiles,
      );
      actions.push(...possible.map((action) => toProtocol(action, addresses)));
      const edits = isWanted(FIX_ALL) ? fixAll(review, path) : [];
      if (edits.length > 0) {
        actions.push({
          title: 'Apply all safe Replint fixes',
          kind: FIX_ALL,
          edit: workspaceEdit(edits, [], addresses),
        });
      }
    }
    return actions.filter(({ kind }) => isWanted(kind));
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
        command: action.newFiles[0] && reveal(action.newFiles[0], addresses),
      };
    case 'fix-all':
      return { title, kind: CodeActionKind.QuickFix, edit: workspaceEdit(action.edits, [], addresses) };
    case 'split':
      return {
        title,
        kind: CodeActionKind.RefactorRewrite,
        command: { title, command: COMMANDS.planSplit, arguments: [splitSubjectOf(action.target, addresses)] },
      };
  }
}

/** A pulled catalog cannot be edited, so its fixes open as SQL. */
function fixesToRunByHand(finding: Finding, addresses: Addresses): CodeAction[] {
  return finding.fixes().flatMap(({ title, migration }, rank) => {
    if (!migration) return [];
    return {
      title: `${title} (open as SQL)`,
      kind: CodeActionKind.QuickFix,
      diagnostics: [diagnosticOf(finding, addresses)],
      isPreferred: rank === 0,
      command: { title, command: COMMANDS.openSql, arguments: [migrationScript(migration)] },
    };
  });
}

/** Uses `changes`, which every client knows, unless a file has to be created. */
function workspaceEdit(edits: readonly Edit[], newFiles: readonly NewMigration[], addresses: Addresses): WorkspaceEdit {
  const changes: Record<string, TextEdit[]> = {};
  for (const { span, text } of edits) {
    (changes[addresses.uriOf(span.file.path)] ??= []).push({ range: rangeOf(span), newText: text });
  }
  if (newFiles.length === 0) return { changes };
  for (const { path, text } of newFiles) changes[addresses.uriOf(path)] = [{ range: START_OF_FILE, newText: text }];
  return {
    documentChanges: [
      ...newFiles.map(({ path }) => CreateFile.create(addresses.uriOf(path))),
      ...Object.entries(changes).map(([uri, edits]) => ({ textDocument: { uri, version: null }, edits })),
    ],
  };
}

function reveal({ path }: NewMigration, addresses: Addresses): Command {
  const location = { uri: addresses.uriOf(path), range: START_OF_FILE };
  return { title: 'Open the new migration', command: COMMANDS.showLocations, arguments: [[location]] };
}

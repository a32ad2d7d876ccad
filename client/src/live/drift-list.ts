import { commands, languages, Uri, window, workspace, WorkspaceEdit } from 'vscode';
import { AUDIT_PATH } from '../../../server/src/live/audit/audit';
import { type Drift, findDrift } from '../../../server/src/live/audit/drift';
import { plainText } from '../plain-text';
import type { Audits } from './audits';
import { diagnosticOf } from './diagnostics';
import { reviewProject } from './project';
import type { SavedConnection } from './saved-connections';

/** Lists in the Problems view where the migrations and a server differ, and writes the migration that records it. */
export class DriftList {
  readonly #problems = languages.createDiagnosticCollection('replint-drift');
  // An edited file may no longer differ, and only the server could say.
  readonly #edits = workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
    if (contentChanges.length > 0) this.#problems.delete(document.uri);
  });

  constructor(
    private readonly audits: Audits,
    private readonly extension: Uri,
  ) {}

  async show(connection: SavedConnection): Promise<void> {
    const { audit, uri } = await this.audits.run(connection);
    const drift = findDrift(audit, reviewProject());
    const { length: count } = drift.findings;
    this.#problems.clear();
    if (count === 0) {
      void window.showInformationMessage(plainText(`No drift: ${connection.name} agrees with the migrations.`));
      return;
    }
    this.#problems.set(
      drift.findings.map((finding) => {
        const { path } = finding.span.file;
        return [path === AUDIT_PATH ? uri : Uri.file(path), [diagnosticOf(finding, this.extension)]];
      }),
    );
    await commands.executeCommand('workbench.actions.view.problems');
    const places = count === 1 ? 'one place' : `${count} places`;
    const message = `${connection.name} differs from the migrations in ${places}, listed under Problems as schema-drift.`;
    const choice = await window.showWarningMessage(plainText(message), 'Write Migration', 'Clear List');
    if (choice === 'Write Migration') await writeMigrations(drift);
    if (choice) this.#problems.clear();
  }

  dispose(): void {
    this.#problems.dispose();
    this.#edits.dispose();
  }
}

async function writeMigrations(drift: Drift): Promise<void> {
  const migrations = drift.migrations(new Date());
  const edit = new WorkspaceEdit();
  for (const { path, text } of migrations) edit.createFile(Uri.file(path), { contents: Buffer.from(text) });
  if (!(await workspace.applyEdit(edit))) throw new Error('The migration could not be written. Show the drift again.');
  for (const { path } of migrations.toReversed()) await window.showTextDocument(Uri.file(path), { preview: false });
}

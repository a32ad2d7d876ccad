import { languages, Uri, window, workspace } from 'vscode';
import { plural } from '../../../server/src/api/diagnosis';
import { DriftRequest, type DriftResult } from '../../../server/src/api/language';
import { createFiles } from '../../../server/src/api/live';
import type { SavedConnection } from '../connections/saved-connections';
import type { Services } from '../connections/services';
import { plainText } from '../plain-text';
import type { Audits } from './audits';

const WRITE = { label: '$(new-file) Write the migration that records them', alwaysShow: true };

/** Lists and underlines where the migrations and a server differ, and writes the migration that records it. */
export class DriftList {
  readonly #problems = languages.createDiagnosticCollection('replint-drift');
  // An edited file may no longer differ, and only the server could say.
  readonly #edits = workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
    if (contentChanges.length > 0) this.#problems.delete(document.uri);
  });

  constructor(
    private readonly audits: Audits,
    private readonly services: Services,
  ) {}

  async show(connection: SavedConnection): Promise<void> {
    if (!workspace.workspaceFolders?.length) throw new Error('Open the folder that holds the migrations first.');
    const client = await this.services.startClient();
    const { audit, uri } = await this.audits.run(connection);
    // This hands the pulled catalogs to the language server, which has the migrations.
    await workspace.openTextDocument(uri);
    const sides = audit.databases.map(({ role }) => role);
    const hidingSubscriptions = audit.databases.flatMap(({ role, hidesSubscriptions }) =>
      hidesSubscriptions ? role : [],
    );
    const drift = await client.sendRequest(DriftRequest, { uri: uri.toString(), sides, hidingSubscriptions });
    if ('problem' in drift) throw new Error(drift.problem);
    const differences = drift.differences.map(({ object, message, uri: file, diagnostic }) => ({
      label: object,
      detail: message,
      file: Uri.parse(file),
      diagnostic: client.protocol2CodeConverter.asDiagnostic(diagnostic),
    }));
    const gaps = [...(audit.notice ? [audit.notice.text] : []), ...drift.notCompared];
    this.#problems.clear();
    if (differences.length === 0) {
      this.services.runbooks.show({
        title: `Drift ${connection.name}`,
        summary: { severity: gaps.length > 0 ? 'warning' : 'ok', text: `No drift in ${drift.compared}.` },
        sections: [{ heading: 'Left out of that', remarks: gaps.map((text) => ({ severity: 'warning', text })) }],
      });
      return;
    }
    if (gaps.length > 0) void window.showWarningMessage(plainText(gaps.join(' ')));
    this.#problems.set(differences.map(({ file, diagnostic }) => [file, [diagnostic]]));
    const isRecordable = 'problem' in drift.migration || drift.migration.files.length > 0;
    const choice = await window.showQuickPick([...differences, ...(isRecordable ? [WRITE] : [])], {
      title: `${connection.name}: ${plural(differences.length, 'difference')} from the migrations`,
      placeHolder: `Compared ${drift.compared}`,
      matchOnDetail: true,
      ignoreFocusOut: true,
    });
    if (!choice) return;
    if ('diagnostic' in choice) {
      await window.showTextDocument(choice.file, { selection: choice.diagnostic.range });
    } else {
      await writeMigration(drift.migration);
      this.#problems.clear();
    }
  }

  dispose(): void {
    this.#problems.dispose();
    this.#edits.dispose();
  }
}

async function writeMigration(migration: DriftResult['migration']): Promise<void> {
  if ('problem' in migration) throw new Error(migration.problem);
  createFiles(migration.files);
  for (const { path } of migration.files.filter(({ isMigration }) => isMigration).toReversed())
    await window.showTextDocument(Uri.file(path), { preview: false });
}

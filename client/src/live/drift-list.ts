import { languages, Uri, window, workspace } from 'vscode';
import { createFiles } from '../../../server/src/disk/write';
import { AUDIT_PATH } from '../../../server/src/live/audit/audit';
import { type Drift, findDrift } from '../../../server/src/live/audit/drift';
import { formatCount } from '../../../server/src/live/figures-text';
import { plainText } from '../plain-text';
import type { Audits } from './audits';
import { diagnosticOf, rangeOf } from './diagnostics';
import { reviewProject } from './project';
import type { SavedConnection } from './saved-connections';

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
    private readonly extension: Uri,
  ) {}

  async show(connection: SavedConnection): Promise<void> {
    const { audit, uri } = await this.audits.run(connection);
    const drift = findDrift(audit, reviewProject());
    const differences = drift.findings.map((finding) => ({
      label: finding.object ?? finding.rule,
      detail: finding.message,
      finding,
      file: finding.span.file.path === AUDIT_PATH ? uri : Uri.file(finding.span.file.path),
    }));
    this.#problems.clear();
    if (differences.length === 0) {
      void window.showInformationMessage(plainText(`No drift: ${connection.name} agrees with the migrations.`));
      return;
    }
    this.#problems.set(differences.map(({ file, finding }) => [file, [diagnosticOf(finding, this.extension)]]));
    const choice = await window.showQuickPick([...differences, WRITE], {
      title: `${connection.name}: ${formatCount(differences.length, 'difference')} from the migrations`,
      placeHolder: 'Go to a difference, or record them all',
      matchOnDetail: true,
      ignoreFocusOut: true,
    });
    if (!choice) return;
    if ('finding' in choice) {
      await window.showTextDocument(choice.file, { selection: rangeOf(choice.finding.span) });
    } else {
      await writeMigrations(drift);
      this.#problems.clear();
    }
  }

  dispose(): void {
    this.#problems.dispose();
    this.#edits.dispose();
  }
}

async function writeMigrations(drift: Drift): Promise<void> {
  const migrations = drift.migrations(new Date());
  createFiles(migrations);
  for (const { path } of migrations.toReversed()) await window.showTextDocument(Uri.file(path), { preview: false });
}

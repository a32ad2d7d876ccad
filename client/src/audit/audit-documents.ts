import { CodeLens, Disposable, EventEmitter, languages, type TextDocument, Uri, workspace } from 'vscode';
import { AUDIT_SCHEME } from '../../../server/src/api/documents';
import { COMMANDS, fixRunbook } from '../../../server/src/api/language';
import { type Audit, liveScript } from '../../../server/src/api/live';
import type { SavedConnection } from '../connections/saved-connections';
import { diagnosticOf, rangeOf } from './diagnostics';

const REFRESH_MILLISECONDS = 2000;

/** Pulled catalogs as read-only documents. The language server reviews them; this adds the server's findings, and fixes. */
export class AuditDocuments {
  readonly #audits = new Map<string, Audit>();
  readonly #changed = new EventEmitter<Uri>();
  readonly #lensesChanged = new EventEmitter<void>();
  readonly #squiggles = languages.createDiagnosticCollection('replint-audit');
  readonly #registrations: Disposable;

  constructor(private readonly extension: Uri) {
    this.#registrations = Disposable.from(
      this.#changed,
      this.#lensesChanged,
      this.#squiggles,
      workspace.registerTextDocumentContentProvider(AUDIT_SCHEME, {
        onDidChange: this.#changed.event,
        provideTextDocumentContent: (uri) => this.#audits.get(uri.toString())?.text,
      }),
      languages.registerCodeLensProvider(
        { scheme: AUDIT_SCHEME },
        { onDidChangeCodeLenses: this.#lensesChanged.event, provideCodeLenses: (document) => this.#fixes(document) },
      ),
      workspace.onDidOpenTextDocument(({ uri }) => this.#underline(uri)),
      workspace.onDidCloseTextDocument(({ uri }) => this.#squiggles.delete(uri)),
    );
  }

  /** Resolves once a document that is already open has the new text. */
  async publish({ name }: SavedConnection, audit: Audit): Promise<Uri> {
    const uri = Uri.from({ scheme: AUDIT_SCHEME, path: `/${name.replace(/[\\/]/g, '\u2215')}.sql` });
    this.#audits.set(uri.toString(), audit);
    const open = workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
    if (!open) return uri;
    if (open.getText() !== audit.text) await this.#refresh(open);
    this.#underline(uri);
    this.#lensesChanged.fire();
    return uri;
  }

  dispose(): void {
    this.#registrations.dispose();
  }

  #refresh(open: TextDocument): Promise<void> {
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        listener.dispose();
        resolve();
      };
      // No event comes for a document that closes meanwhile, or that differs in line ends alone.
      const timer = setTimeout(finish, REFRESH_MILLISECONDS);
      const listener = workspace.onDidChangeTextDocument(({ document }) => {
        if (document === open) finish();
      });
      this.#changed.fire(open.uri);
    });
  }

  #underline(uri: Uri): void {
    const findings = this.#audits.get(uri.toString())?.serverFindings;
    if (findings)
      this.#squiggles.set(
        uri,
        findings.map((finding) => diagnosticOf(finding, this.extension)),
      );
  }

  /** A lens, because VS Code turns its Quick Fix command off in a read-only editor. */
  #fixes({ uri }: TextDocument): CodeLens[] {
    const audit = this.#audits.get(uri.toString());
    if (!audit) return [];
    return audit.findings.flatMap((finding) => {
      const runbook = fixRunbook(finding, (steps) => liveScript(audit, steps));
      const [best] = runbook?.sections[0]?.procedures ?? [];
      if (!best) return [];
      const command = { title: `Fix: ${best.title}`, tooltip: 'Show the steps', command: COMMANDS.showSteps };
      return new CodeLens(rangeOf(finding.span), { ...command, arguments: [runbook] });
    });
  }
}

import { ProgressLocation, type Uri, type WebviewPanel, window } from 'vscode';
import { type Side, SIDES } from '../../server/src/api/diagnosis';
import type { SplitDialogue } from '../../server/src/api/language';
import {
  checkCutover,
  type PairOptions,
  SideError,
  splitPlannerFor,
  type Targets,
  testConnection,
  verifyServers,
} from '../../server/src/api/live';
import { caveatsOf } from './audit/audit-findings';
import { Audits } from './audit/audits';
import { cutoverRunbook } from './audit/cutover-runbook';
import { DriftList } from './audit/drift-list';
import { verificationRunbook } from './audit/verification-runbook';
import { askChange, askNewConnection, askTables, pickConnection } from './connections/connection-prompts';
import { withCancel } from './connections/progress';
import type { SavedConnection } from './connections/saved-connections';
import { type Services, targetsToConnect } from './connections/services';
import { LivePanels } from './panel/live-panels';
import { Panel } from './panel/panel';
import { chooseRecording, loadRecording, openExampleRecording } from './panel/recording-files';
import { messageOf, plainText } from './plain-text';

/** One method a command. The view passes its row; from the palette, a command asks which connection is meant. */
export class LiveCommands {
  readonly #audits: Audits;
  readonly #drift: DriftList;
  readonly #panels: LivePanels;

  constructor(private readonly services: Services) {
    this.#audits = new Audits(services, () => this.#panels.updateAll());
    this.#drift = new DriftList(this.#audits, services);
    this.#panels = new LivePanels(services, this.#audits);
    services.context.subscriptions.push(this.#audits, this.#drift, this.#panels);
  }

  openPanel(): void {
    this.#panels.reveal();
  }

  async addConnection(): Promise<void> {
    const connection = await this.#add();
    if (!connection) return;
    const choice = await window.showInformationMessage(
      plainText(`Saved ${connection.name}.`),
      'Watch',
      'Test',
      'Audit',
    );
    if (choice === 'Watch') await this.watchConnection(connection);
    if (choice === 'Test') await this.testConnection(connection);
    if (choice === 'Audit') await this.auditConnection(connection);
  }

  async watchConnection(row?: SavedConnection): Promise<void> {
    const connection = await this.#meant(row);
    if (connection) await this.#panels.watch(connection);
  }

  async auditConnection(row?: SavedConnection): Promise<void> {
    const connection = await this.#meant(row);
    if (!connection) return;
    const { audit } = await this.#audits.run(connection);
    await this.#audits.open(connection);
    const caveats = caveatsOf(audit);
    if (caveats.length > 0) await this.#offerEdit(connection, caveats.join(' '));
  }

  async showDrift(row?: SavedConnection): Promise<void> {
    const connection = await this.#meant(row);
    if (connection) await this.#drift.show(connection);
  }

  async verifyConnection(row?: SavedConnection): Promise<void> {
    const meant = await this.#meant(row);
    const tables = meant && (await askTables(meant.name));
    if (!tables) return;
    await this.#onBothSides(meant, 'Verifying', async (targets, options, connection) => {
      const report = await verifyServers(targets, { ...options, tables });
      this.services.runbooks.show(verificationRunbook(report, connection, new Date()));
    });
  }

  async cutoverConnection(row?: SavedConnection): Promise<void> {
    await this.#onBothSides(row, 'Checking the cutover of', async (targets, options, connection) => {
      this.services.runbooks.show(cutoverRunbook(await checkCutover(targets, options), connection, new Date()));
    });
  }

  async testConnection(row?: SavedConnection): Promise<void> {
    const connection = await this.#meant(row);
    if (!connection) return;
    const targets = await targetsToConnect(this.services, connection);
    const testSide = async (side: Side): Promise<void> => {
      const target = targets[side];
      if (!target) return;
      try {
        const { label, version, notices } = await testConnection(side, target);
        const text = [`The ${side} answers: ${label}, PostgreSQL ${version}.`, ...notices.map(({ text }) => text)];
        const isTroubled = notices.some(({ severity }) => severity === 'warning');
        void window[isTroubled ? 'showWarningMessage' : 'showInformationMessage'](plainText(text.join(' ')));
      } catch (error) {
        void window.showErrorMessage(plainText(`The ${side} fails the test. ${messageOf(error)}`));
      }
    };
    const progress = { location: ProgressLocation.Window, title: 'Testing the connection' };
    await window.withProgress(progress, () => Promise.all(SIDES.map(testSide)));
  }

  /** Says whether the user changed anything. */
  async editConnection(row?: SavedConnection): Promise<boolean> {
    const { saved } = this.services;
    const connection = await this.#meant(row);
    if (!connection) return false;
    const { id, name } = connection;
    const targets = await saved.targets(id);
    const draft = await askChange({ name, targets }, this.#namesOtherThan(id));
    if (!draft) return false;
    const changed = await saved.save(draft.name, draft.targets, id);
    const newTargets = draft.targets === targets ? undefined : draft.targets;
    if (newTargets) this.#audits.forget(id);
    this.#panels.of(id)?.live?.follow(changed, newTargets);
    this.#panels.updateAll();
    return true;
  }

  async removeConnection(row?: SavedConnection): Promise<void> {
    const { saved } = this.services;
    if (saved.list().length === 0) throw new Error('There is no connection to remove.');
    const connection = await this.#meant(row);
    if (!connection) return;
    const samples = this.#panels.of(connection.id) ? ', and its panel closes with the samples that are not saved' : '';
    const detail = `Its saved passwords are deleted too${samples}. Nothing changes on the servers.`;
    if (!(await window.showWarningMessage(`Remove ${connection.name}?`, { modal: true, detail }, 'Remove'))) return;
    await saved.remove(connection.id);
    this.#audits.forget(connection.id);
    this.#panels.of(connection.id)?.view.tab.dispose();
    this.#panels.updateAll();
  }

  openRecording(): Promise<void> {
    return chooseRecording();
  }

  openExampleRecording(): Promise<void> {
    return openExampleRecording(this.services.context.extensionUri);
  }

  async showRecording(uri: Uri, tab: WebviewPanel): Promise<void> {
    const feed = await loadRecording(uri);
    new Panel(tab, this.services, this.#audits).feed = feed;
  }

  splitPlanner(row?: SavedConnection): Promise<SplitDialogue['plan'] | undefined> {
    return this.#onBothSides(row, 'Planning a split on', splitPlannerFor);
  }

  /** Asks for a side that the connection lacks or cannot reach, and tries again. Undefined if the user gives up. */
  async #onBothSides<Result>(
    row: SavedConnection | undefined,
    doing: string,
    work: (targets: Targets, options: PairOptions, connection: SavedConnection) => Promise<Result>,
  ): Promise<Result | undefined> {
    const connection = await this.#meant(row);
    if (!connection) return undefined;
    const targets = await targetsToConnect(this.services, connection);
    const missing = SIDES.find((side) => !targets[side]);
    let problem = `This needs both sides, and ${connection.name} has no ${missing ?? ''}.`;
    try {
      if (!missing)
        return await withCancel(`${doing} ${connection.name}`, (options) => work(targets, options, connection));
    } catch (error) {
      problem = error instanceof SideError ? `The ${error.side} fails. ${error.message}` : messageOf(error);
    }
    return (await this.#offerEdit(connection, problem)) ? this.#onBothSides(connection, doing, work) : undefined;
  }

  /** Says whether the user changed the connection. */
  async #offerEdit(connection: SavedConnection, problem: string): Promise<boolean> {
    const isWanted = await window.showWarningMessage(plainText(problem), 'Edit Connection');
    return isWanted !== undefined && this.editConnection(connection);
  }

  async #meant(row: SavedConnection | undefined): Promise<SavedConnection | undefined> {
    const { saved } = this.services;
    return (row && saved.find(row.id)) ?? (saved.list().length > 0 ? pickConnection(saved) : this.#add());
  }

  async #add(): Promise<SavedConnection | undefined> {
    const draft = await askNewConnection(this.#namesOtherThan(undefined));
    const connection = draft && (await this.services.saved.save(draft.name, draft.targets));
    this.#panels.updateAll();
    return connection;
  }

  #namesOtherThan(id: string | undefined): string[] {
    return this.services.saved.list().flatMap((connection) => (connection.id === id ? [] : connection.name));
  }
}

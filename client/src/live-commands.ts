import { ProgressLocation, window } from 'vscode';
import { type Side, SIDES } from '../../server/src/api/diagnosis';
import { testConnection } from '../../server/src/api/live';
import { Audits } from './audit/audits';
import { DriftList } from './audit/drift-list';
import { askChange, askNewConnection, pickConnection } from './connections/connection-prompts';
import type { SavedConnection } from './connections/saved-connections';
import { type Services, targetsToConnect } from './connections/services';
import { Panel } from './panel/panel';
import { chooseRecording, exampleRecording } from './panel/recording-files';
import { messageOf, plainText } from './plain-text';

/** One method a command. The view passes its row; from the palette, a command asks which connection is meant. */
export class LiveCommands {
  readonly #audits: Audits;
  readonly #drift: DriftList;
  #panel: Panel | undefined;

  constructor(private readonly services: Services) {
    this.#audits = new Audits(services, () => this.#panel?.update());
    this.#drift = new DriftList(this.#audits, services);
    services.context.subscriptions.push(this.#audits, this.#drift, { dispose: () => this.#panel?.close() });
  }

  openPanel(): Panel {
    this.#panel?.reveal();
    return (this.#panel ??= new Panel(this.services, this.#audits, () => (this.#panel = undefined)));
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
    if (connection) await this.openPanel().watch(connection);
  }

  async auditConnection(row?: SavedConnection): Promise<void> {
    const connection = await this.#meant(row);
    if (!connection) return;
    await this.#audits.run(connection);
    await this.#audits.open(connection);
  }

  async showDrift(row?: SavedConnection): Promise<void> {
    const connection = await this.#meant(row);
    if (connection) await this.#drift.show(connection);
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

  async editConnection(row?: SavedConnection): Promise<void> {
    const { saved } = this.services;
    const connection = await this.#meant(row);
    if (!connection) return;
    const { id, name } = connection;
    const targets = await saved.targets(id);
    const draft = await askChange({ name, targets }, this.#namesOtherThan(id));
    if (!draft) return;
    const changed = await saved.save(draft.name, draft.targets, id);
    const isOnlyRenamed = draft.targets === targets;
    if (!isOnlyRenamed) this.#audits.forget(id);
    await this.#panel?.followEdit(changed, isOnlyRenamed);
  }

  async removeConnection(row?: SavedConnection): Promise<void> {
    const { saved } = this.services;
    if (saved.list().length === 0) throw new Error('There is no connection to remove.');
    const connection = await this.#meant(row);
    if (!connection) return;
    const detail = 'Its saved passwords are deleted too. Nothing changes on the servers.';
    if (!(await window.showWarningMessage(`Remove ${connection.name}?`, { modal: true, detail }, 'Remove'))) return;
    await saved.remove(connection.id);
    this.#audits.forget(connection.id);
    this.#panel?.followRemoval(connection.id);
  }

  async openRecording(): Promise<void> {
    const feed = await chooseRecording();
    if (feed) this.openPanel().show(feed);
  }

  async openExampleRecording(): Promise<void> {
    const feed = await exampleRecording(this.services.context.extensionUri);
    this.openPanel().show(feed);
  }

  async #meant(row: SavedConnection | undefined): Promise<SavedConnection | undefined> {
    const { saved } = this.services;
    return (row && saved.find(row.id)) ?? (saved.list().length > 0 ? pickConnection(saved) : this.#add());
  }

  async #add(): Promise<SavedConnection | undefined> {
    const draft = await askNewConnection(this.#namesOtherThan(undefined));
    const connection = draft && (await this.services.saved.save(draft.name, draft.targets));
    this.#panel?.update();
    return connection;
  }

  #namesOtherThan(id: string | undefined): string[] {
    return this.services.saved.list().flatMap((connection) => (connection.id === id ? [] : connection.name));
  }
}

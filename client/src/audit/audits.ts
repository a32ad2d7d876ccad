import { ProgressLocation, type Uri, window } from 'vscode';
import type { Diagnosis } from '../../../server/src/api/diagnosis';
import { type Audit, auditServers } from '../../../server/src/api/live';
import type { SavedConnection } from '../connections/saved-connections';
import { type Services, targetsToConnect } from '../connections/services';
import type { AuditState } from '../panel/messages';
import { messageOf, plainText } from '../plain-text';
import { AuditDocuments } from './audit-documents';
import { caveatsOf, findingsBeside } from './audit-findings';
import { rangeOf } from './diagnostics';
import { projectConfig, projectSettings } from './project';

export interface Pulled {
  readonly audit: Audit;
  /** The address of the audit's read-only document. */
  readonly uri: Uri;
}

type Entry =
  | { readonly status: 'running'; readonly result: Promise<Pulled> }
  | { readonly status: 'failed'; readonly message: string }
  | ({ readonly status: 'done'; readonly time: number } & Pulled);

/** The latest audit of each connection. */
export class Audits {
  readonly #entries = new Map<string, Entry>();
  readonly #documents: AuditDocuments;

  constructor(
    private readonly services: Services,
    private readonly onChange: () => void,
  ) {
    this.#documents = new AuditDocuments(services.context.extensionUri);
  }

  run(connection: SavedConnection): Promise<Pulled> {
    const { id } = connection;
    const current = this.#entries.get(id);
    if (current?.status === 'running') return current.result;
    const running = { status: 'running', result: this.#pull(connection) } as const;
    const settle = (entry: Entry): void => {
      if (this.#entries.get(id) === running) this.#set(id, entry);
    };
    this.#set(id, running);
    running.result.then(
      (pulled) => settle({ status: 'done', time: Date.now(), ...pulled }),
      (error: unknown) => settle({ status: 'failed', message: messageOf(error) }),
    );
    return running.result;
  }

  /** Shows the latest audit's document, at one of its findings. */
  async open({ id }: SavedConnection, finding?: number): Promise<void> {
    const entry = this.#entries.get(id);
    if (entry?.status !== 'done') return;
    const span = finding === undefined ? undefined : entry.audit.findings[finding]?.span;
    await window.showTextDocument(entry.uri, { preview: false, selection: span && rangeOf(span) });
  }

  stateOf(id: string, stream: Diagnosis | undefined): AuditState {
    const entry = this.#entries.get(id);
    if (!entry || entry.status === 'running') return { status: entry?.status ?? 'none' };
    if (entry.status === 'failed') return entry;
    const { findings } = entry.audit;
    const shown = { findings: findingsBeside(stream, findings), total: findings.length };
    return { status: 'done', time: entry.time, caveats: caveatsOf(entry.audit), ...shown };
  }

  forget(id: string): void {
    this.#entries.delete(id);
  }

  dispose(): void {
    this.#documents.dispose();
  }

  #set(id: string, entry: Entry): void {
    this.#entries.set(id, entry);
    this.onChange();
  }

  async #pull(connection: SavedConnection): Promise<Pulled> {
    const targets = await targetsToConnect(this.services, connection);
    const { rules, assumePublished } = projectSettings();
    const audit = await window.withProgress({ location: ProgressLocation.Window, title: 'Auditing' }, (bar) =>
      auditServers(targets, {
        config: projectConfig(),
        rules,
        assumePublished,
        onProgress: ({ message }) => bar.report({ message: plainText(message) }),
      }),
    );
    const uri = await this.#documents.publish(connection, audit);
    return { audit, uri };
  }
}

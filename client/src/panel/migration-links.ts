import { commands, Uri, workspace } from 'vscode';
import type { Location } from 'vscode-languageclient';
import { type Diagnosis, SIDES, type TableName, type Verdict } from '../../../server/src/api/diagnosis';
import { type LocateParams, LocateRequest } from '../../../server/src/api/language';
import type { SavedConnection } from '../connections/saved-connections';
import type { Services } from '../connections/services';
import { showLocations } from '../open';
import type { ChosenStream } from './messages';

const CAUSES: Partial<Record<Verdict, { kind: LocateParams['kind']; what: string }>> = {
  'apply-seq-scan': { kind: 'identity', what: 'The replica identity is set in' },
  'walsender-error': { kind: 'filter', what: 'The row filter is written in' },
};

/** The migration line behind the verdict that is showing. It asks the language server once, not on every tick. */
export class CauseLink {
  #question: string | undefined;
  #answer: ChosenStream['cause'];

  constructor(
    private readonly services: Services,
    private readonly onAnswer: () => void,
  ) {}

  of(diagnosis: Diagnosis): ChosenStream['cause'] {
    const question = JSON.stringify([diagnosis.verdict, diagnosis.table, diagnosis.publication]);
    if (question !== this.#question) {
      this.#question = question;
      this.#answer = undefined;
      // The link is an extra, and the client shows its own failure to start.
      this.#ask(diagnosis, question).catch(() => undefined);
    }
    return this.#answer;
  }

  forget(): void {
    this.#question = undefined;
  }

  async open(diagnosis: Diagnosis): Promise<void> {
    const location = await this.#locate(diagnosis);
    if (!location) throw new Error('The files no longer have this statement.');
    await showLocations([location]);
  }

  async #ask(diagnosis: Diagnosis, question: string): Promise<void> {
    const location = await this.#locate(diagnosis);
    const what = CAUSES[diagnosis.verdict]?.what;
    if (!location || !what || question !== this.#question) return;
    this.#answer = {
      what,
      where: `${workspace.asRelativePath(Uri.parse(location.uri))}:${location.range.start.line + 1}`,
    };
    this.onAnswer();
  }

  async #locate({ verdict, table, publication }: Diagnosis): Promise<Location | null> {
    const kind = CAUSES[verdict]?.kind;
    return kind && table ? locate(this.services, kind, table, publication ?? undefined) : null;
  }
}

/** Plans on the servers where the panel has both, else on the files. */
export async function planSplit(
  services: Services,
  { table, subscription, slot }: Diagnosis,
  connection: SavedConnection | undefined,
): Promise<void> {
  const servers = SIDES.every((side) => connection?.[side] !== undefined) ? connection : undefined;
  const uri = table && !servers ? (await locate(services, 'table', table))?.uri : undefined;
  const stream = { subscription: subscription ?? undefined, slot: slot ?? undefined };
  await commands.executeCommand('replint.splitTable', {
    schema: table?.schema,
    table: table?.name,
    uri,
    servers,
    ...stream,
  });
}

async function locate(
  { startClient }: Services,
  kind: LocateParams['kind'],
  { schema, name }: TableName,
  publication?: string,
): Promise<Location | null> {
  return (await startClient()).sendRequest(LocateRequest, { kind, schema, table: name, publication });
}

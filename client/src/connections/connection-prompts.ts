import { window } from 'vscode';
import { type Side, SIDES } from '../../../server/src/api/diagnosis';
import { labelOf } from '../../../server/src/api/language';
import { connectionProblem, splitSecrets, type Target, type Targets } from '../../../server/src/api/live';
import { plainText } from '../plain-text';
import { describeSides } from './connections-view';
import type { SavedConnection, SavedConnections } from './saved-connections';

interface Draft {
  readonly name: string;
  readonly targets: Targets;
}

// Every prompt gives undefined when the user cancels it.

export async function askNewConnection(takenNames: readonly string[]): Promise<Draft | undefined> {
  const title = 'Add Connection';
  const withPublisher = await askSide(title, 'publisher', {}, true);
  const targets = withPublisher && (await askSide(title, 'subscriber', withPublisher, 'publisher' in withPublisher));
  const first = targets?.publisher ?? targets?.subscriber;
  if (!targets || !first) return undefined;
  const name = await askName(title, labelOf(first.text), takenNames);
  return name === undefined ? undefined : { name, targets };
}

export async function askChange({ name, targets }: Draft, takenNames: readonly string[]): Promise<Draft | undefined> {
  const title = `Edit ${name}`;
  const fields: { label: string; description: string; ask(): Promise<Partial<Draft>> }[] = [
    { label: 'Name', description: name, ask: async () => ({ name: await askName(title, name, takenNames) }) },
  ];
  for (const side of SIDES) {
    const target = targets[side];
    const label = side === 'publisher' ? 'Publisher' : 'Subscriber';
    const isOptional = SIDES.some((other) => other !== side && targets[other]);
    fields.push({
      label,
      description: target?.text ?? 'none',
      ask: async () => ({ targets: await askSide(title, side, targets, isOptional) }),
    });
    if (!target) continue;
    fields.push({
      label: `${label}'s password`,
      description: target.password ? 'saved' : 'none saved',
      ask: async () => ({ targets: await askPassword(title, side, target, targets) }),
    });
    if (!target.password) continue;
    fields.push({
      label: `Forget the ${side}'s password`,
      description: 'and use PGPASSWORD, .pgpass or none',
      ask: () => Promise.resolve({ targets: { ...targets, [side]: { ...target, password: undefined } } }),
    });
  }
  const swapped = { publisher: targets.subscriber, subscriber: targets.publisher };
  fields.push({
    label: 'Swap the sides',
    description: 'each with its password',
    ask: () => Promise.resolve({ targets: swapped }),
  });
  const field = await window.showQuickPick(fields, { title, placeHolder: 'What do you want to change?' });
  const change = await field?.ask();
  if (!change?.name && !change?.targets) return undefined;
  return { name: change.name ?? name, targets: change.targets ?? targets };
}

export async function pickConnection(saved: SavedConnections): Promise<SavedConnection | undefined> {
  const items = saved
    .list()
    .map((connection) => ({ label: connection.name, description: describeSides(connection).join(', '), connection }));
  return (await window.showQuickPick(items, { placeHolder: 'Choose a connection' }))?.connection;
}

/** Patterns for table names; none for every table. */
export async function askTables(connection: string): Promise<string[] | undefined> {
  const answer = await window.showInputBox({
    title: `Verify ${connection}`,
    prompt: 'Which tables? Leave it empty for all. Both servers read each of them in full.',
    placeHolder: 'orders, sales.*',
    ignoreFocusOut: true,
  });
  return answer === undefined ? undefined : (answer.match(/(?:"[^"]*"|[^\s,])+/g) ?? []);
}

async function askSide(title: string, side: Side, targets: Targets, isOptional: boolean): Promise<Targets | undefined> {
  const { [side]: current, ...others } = targets;
  const answer = await window.showInputBox({
    title,
    prompt: `The ${side}'s URL or keyword string.${isOptional ? ` Leave it empty to do without the ${side}.` : ''}`,
    placeHolder: 'postgresql://user@host:5432/database',
    value: current?.text,
    ignoreFocusOut: true,
    validateInput: (text) => {
      if (text.trim() !== '') return problemWith(text);
      return isOptional ? undefined : 'A connection needs a publisher, a subscriber or both.';
    },
  });
  if (answer === undefined) return undefined;
  if (answer.trim() === '') return others;
  const typed = splitSecrets(answer);
  const keepsSecrets = current && (typed.text === current.text || (await askToKeepSecrets(title, current, typed)));
  if (current && keepsSecrets === undefined) return undefined;
  const target = keepsSecrets ? { ...current, ...typed } : typed;
  return target.password ? { ...others, [side]: target } : askPassword(title, side, target, others);
}

/** Only the user knows whether a new string leads to a server that may see the saved password. */
async function askToKeepSecrets(title: string, current: Target, typed: Target): Promise<boolean | undefined> {
  if (!(current.password && !typed.password) && !(current.sslpassword && !typed.sslpassword)) return false;
  const answers = [
    { label: 'Keep the saved password', description: `and send it to ${labelOf(typed.text)}`, keeps: true },
    { label: 'Forget it', description: 'and give another, or none', keeps: false },
  ];
  const placeHolder = `A password is saved for ${labelOf(current.text)}`;
  return (await window.showQuickPick(answers, { title, placeHolder, ignoreFocusOut: true }))?.keeps;
}

function problemWith(text: string): string | undefined {
  const problem = connectionProblem(text);
  return problem && plainText(problem);
}

async function askPassword(title: string, side: Side, target: Target, targets: Targets): Promise<Targets | undefined> {
  const ifEmpty = target.password ? 'keep the saved one' : 'use PGPASSWORD, .pgpass or none';
  const password = await window.showInputBox({
    title,
    prompt: `The ${side}'s password, for VS Code's secret storage. Leave it empty to ${ifEmpty}.`,
    password: true,
    ignoreFocusOut: true,
  });
  return password === undefined
    ? undefined
    : { ...targets, [side]: { ...target, password: password || target.password } };
}

async function askName(title: string, value: string, takenNames: readonly string[]): Promise<string | undefined> {
  const name = await window.showInputBox({
    title,
    prompt: 'A name for this connection.',
    value,
    ignoreFocusOut: true,
    validateInput: (text) => {
      if (text.trim() === '') return 'The name cannot be empty.';
      if (/:\/\/|password\s*=/i.test(text)) return 'This looks like a connection string. A name is not kept secret.';
      return takenNames.includes(text.trim()) ? 'Another connection has this name.' : undefined;
    },
  });
  return name?.trim();
}

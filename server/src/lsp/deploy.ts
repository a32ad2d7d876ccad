import { type CodeAction, CodeActionKind, type CodeLens, type Command } from 'vscode-languageserver/node';
import { createFiles } from '../disk/write';
import { filesForSubscribers, hasSubscriberFolder, needsPlan, planRunbook } from '../ide/deploy';
import { COMMANDS, type Problem } from '../ide/protocol';
import type { Runbook } from '../ide/runbook';
import type { NewMigration } from '../project/tools/tools';
import { START_OF_FILE } from './addresses';
import { type RequestContext, withAllFiles } from './context';

function planCommand(uri: string): Command {
  return { title: 'Plan the deploy across the running stream', command: COMMANDS.showPlan, arguments: [uri] };
}

function writeCommand(uri: string): Command & { arguments: string[] } {
  return { title: "Write the subscriber's files", command: COMMANDS.writeSubscriberFiles, arguments: [uri] };
}

export function planLenses(context: RequestContext, uri: string): CodeLens[] {
  const isNeeded = needsPlan(context.review(), context.addresses.pathOf(uri));
  return isNeeded ? [{ range: START_OF_FILE, command: planCommand(uri) }] : [];
}

/** These are commands and not edits, since a plan costs too much to make at every move of the cursor. */
export function planActions(context: RequestContext, uri: string): CodeAction[] {
  const [review, path] = [context.review(), context.addresses.pathOf(uri)];
  if (!needsPlan(review, path)) return [];
  const commands = [planCommand(uri), ...(hasSubscriberFolder(review, path) ? [writeCommand(uri)] : [])];
  return commands.map((command) => ({ title: command.title, kind: CodeActionKind.Refactor, command }));
}

export function plan(context: RequestContext, uri: string): Runbook | Problem {
  const path = context.addresses.pathOf(uri);
  return withAllFiles(context, (review) => planRunbook(review, path, new Date(), writeCommand(uri)));
}

/** Writes all of the files or none, and gives those that hold SQL. */
export function writeSubscriberFiles(context: RequestContext, uri: string): NewMigration[] | Problem {
  return withAllFiles(context, (review) => {
    const files = filesForSubscribers(review, context.addresses.pathOf(uri), new Date());
    createFiles(files);
    for (const { path } of files) context.changedOnDisk(path);
    return files.filter(({ isMigration }) => isMigration);
  });
}

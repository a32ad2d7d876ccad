import { window } from 'vscode';
import { messageOf, plainText } from './plain-text';

/** Runs something that the user asked for, and shows why if it fails. */
export async function reportErrors(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    void window.showErrorMessage(plainText(messageOf(error)));
  }
}

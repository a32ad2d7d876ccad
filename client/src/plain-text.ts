/** VS Code turns `[label](command:…)` in a notification or prompt into a link. A zero-width space keeps it text. */
export function plainText(text: string): string {
  return text.replaceAll('](', ']\u200b(');
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

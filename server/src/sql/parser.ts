import { loadModule } from 'libpg-query';

/** Await this once before any text is reviewed. */
export function loadParser(): Promise<void> {
  return loadModule();
}

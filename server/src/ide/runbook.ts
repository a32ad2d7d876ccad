// A page of steps for a person to follow, as plain JSON. The webview imports this file, so it must not import Node.
import type { Step } from '../changes/step';

/** Steps that belong together, in order. */
export interface Procedure {
  readonly title: string;
  readonly steps: readonly Step[];
  /** The same steps as one script for psql. */
  readonly script: string;
}

/** All texts are plain, never Markdown, and may hold names from a file or a server. */
export interface Remark {
  readonly text: string;
  readonly severity?: 'error' | 'warning' | 'info' | 'ok';
  /** Further lines, such as a finding's help or its place. */
  readonly details?: readonly string[];
  /** Ways to deal with it, the best first. */
  readonly procedures?: readonly Procedure[];
}

export interface RunbookSection {
  readonly heading: string;
  readonly remarks?: readonly Remark[];
  readonly procedures?: readonly Procedure[];
  /** Its procedures are for later, and start closed. */
  readonly isFolded?: boolean;
}

/** What an editor shows of a fix, a split, a plan, a verification or a cutover. */
export interface Runbook {
  readonly title: string;
  readonly summary: Remark;
  readonly sections: readonly RunbookSection[];
  /** A button that runs one of Replint's commands. */
  readonly action?: { readonly title: string; readonly command: string; readonly arguments: readonly unknown[] };
}

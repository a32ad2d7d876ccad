import { printable } from '../../base/printable';
import type { Fix } from '../../changes/fix';
import type { Step } from '../../changes/step';
import { isShort, outlineOf, stepLines } from '../../changes/step-text';

/** Prints the fixes of findings on running servers. Steps that several findings share are printed once. */
export class FixPrinter {
  readonly #printed = new Set<string>();

  constructor(private readonly label: (word: string, text: string) => string) {}

  /** Takes the fixes of one finding, best first. */
  linesOf(fixes: readonly Fix[]): string[] {
    return fixes.flatMap(({ title, migration = [] }, at) => [
      this.label(at === 0 ? 'fix' : 'or', title),
      ...this.#stepLines(migration, at === 0).map((line) => `    ${line}`),
    ]);
  }

  #stepLines(steps: readonly Step[], isRecommended: boolean): string[] {
    const key = JSON.stringify(steps);
    if (this.#printed.has(key)) return ['The steps are above.'];
    this.#printed.add(key);
    if (isShort({ steps, isRecommended })) return stepLines(steps);
    if (!isRecommended) return ['--format psql prints the steps, given --remedy and some words of this title.'];
    return [
      ...outlineOf(steps).map(({ number, text }) => printable(`${number}. ${text}`)),
      '--format psql prints these steps with their SQL, as one script.',
    ];
  }
}

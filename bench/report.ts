/** Prints a row of the benchmark's table. A measure meets its `target` by staying at or below it. */
export function report(measure: string, value: number, unit: string, target?: number, detail = ''): void {
  const figure = (number: number): string =>
    `${number >= 100 ? Math.round(number) : Number(number.toPrecision(3))}${unit}`;
  const verdict = target === undefined ? '|' : `${figure(target)} | ${value <= target ? 'met' : 'missed'}`;
  console.log(`| ${measure} | ${figure(value)}${detail && ` (${detail})`} | ${verdict} |`);
}

/** A row for how many times as long one job takes as its peer. */
export function reportRatio(measure: string, ms: number, peerMs: number, target?: number): void {
  report(measure, ms / peerMs, 'x', target, `${ms.toFixed(0)} ms and ${peerMs.toFixed(0)} ms`);
}

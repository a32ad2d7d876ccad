import type { Tick } from '../diagnosis';
import { describeFigures } from '../figures-text';
import { sqlLines } from './wording';

/** The fields are public, and stay in every later release. */
export function jsonReport({ streams }: Tick): string {
  const report = {
    streams: streams.map((stream) => ({
      slot: stream.slot,
      subscription: stream.subscription,
      verdict: stream.verdict,
      confidence: stream.confidence,
      alternatives: stream.alternatives,
      evidence: [
        stream.summary,
        ...stream.evidence,
        ...describeFigures(stream.figures).map(({ label, value }) => `${label}: ${value}.`),
      ],
      advice: [
        ...stream.advice.map((advice) => [advice.text, ...sqlLines(advice)].join('\n')),
        ...stream.willNotHelp.map((text) => `Will not help: ${text}`),
      ],
      lagBytes: stream.figures.lagBytes,
    })),
  };
  return `${JSON.stringify(report, null, 2)}\n`;
}

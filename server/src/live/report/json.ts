import type { Advice, Tick } from '../diagnosis';
import { describeFigures } from '../figures-text';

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
      advice: [...stream.advice.map(adviceText), ...stream.willNotHelp.map((text) => `Will not help: ${text}`)],
      lagBytes: stream.figures.lagBytes,
    })),
  };
  return `${JSON.stringify(report, null, 2)}\n`;
}

function adviceText({ text, sql, side }: Advice): string {
  return [text, sql && side && `-- on the ${side}`, sql].filter(Boolean).join('\n');
}

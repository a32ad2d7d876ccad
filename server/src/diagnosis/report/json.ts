import type { Advice, Diagnosis, Tick, WalReport } from '../diagnosis';
import { describeFigures } from '../figures-text';
import { remediesIn, stepsOf } from '../steps';
import { remedyLines } from './wording';

/** The fields are public, and stay in every later release. */
export function jsonReport({ streams, wal, notices, servers }: Tick): string {
  const report = {
    streams: streams.map(streamJson),
    wal: wal && walJson(wal),
    notices: notices.map(({ id, side, severity, text }) => ({ id, side, severity, text })),
    servers: servers.map(({ side, label, version, problem }) => ({ side, label, version, problem })),
  };
  return `${JSON.stringify(report, null, 2)}\n`;
}

function streamJson(stream: Diagnosis): object {
  const { slot, subscription, verdict, confidence, alternatives, advice, figures } = stream;
  return {
    slot,
    subscription,
    verdict,
    confidence,
    alternatives,
    evidence: [
      stream.summary,
      ...stream.evidence,
      ...describeFigures(figures).map(({ label, value }) => `${label}: ${value}.`),
    ],
    advice: [...advice.map(adviceText), ...stream.willNotHelp.map((text) => `Will not help: ${text}`)],
    lagBytes: figures.lagBytes,
    retainedBytes: figures.retainedBytes,
    headroomBytes: figures.headroomBytes,
    slotLostSeconds: rounded(figures.slotLostSeconds),
    skippedChanges: figures.skips,
    database: stream.database,
    cause: stream.cause,
    steps: stepsOf(advice),
    remedies: remediesIn(advice),
  };
}

function walJson(wal: WalReport): object {
  const { severity, summary, directoryBytes, limitBytes, headroomBytes, advice } = wal;
  return {
    severity,
    summary,
    directoryBytes,
    limitBytes,
    headroomBytes,
    slotLostSeconds: rounded(wal.slotLostSeconds),
    holders: wal.holders.map((holder) => {
      const { kind, name, database, pid, bytes, isStuck, isAtRisk, reason } = holder;
      const room = { headroomBytes: holder.headroomBytes, slotLostSeconds: rounded(holder.slotLostSeconds) };
      return { kind, name, database, pid, bytes, ...room, isStuck, isAtRisk, reason };
    }),
    advice: advice.map(adviceText),
    steps: stepsOf(advice),
    remedies: remediesIn(advice),
  };
}

function adviceText(advice: Advice): string {
  return [advice.text, ...remedyLines(advice)].join('\n');
}

function rounded(seconds: number | null): number | null {
  return seconds === null ? null : Math.ceil(seconds);
}

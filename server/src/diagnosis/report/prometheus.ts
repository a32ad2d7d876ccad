// Prometheus's text format, as node_exporter's textfile collector reads it: no timestamps, and no series twice.
import type { Diagnosis, Tick } from '../diagnosis';
import { isUnhealthy } from '../health';

type Labels = Readonly<Record<string, string | number | null>>;
type Series = readonly [labels: Labels, value: number | boolean | null];

export function prometheusReport({ servers, streams, wal, notices, time }: Tick): string {
  // The collector merges all its files, so each series names its servers.
  const pair: Labels = Object.fromEntries(servers.map(({ side, address }) => [side, address ?? null]));
  const gauge = (name: string, help: string, series: readonly Series[]): string[] => {
    const lines = series.flatMap(([labels, value]) =>
      value === null ? [] : `replint_${name}{${labelsText({ ...pair, ...labels })}} ${Number(value)}`,
    );
    return lines.length > 0 ? [`# HELP replint_${name} ${help}`, `# TYPE replint_${name} gauge`, ...lines] : [];
  };
  const ofStreams = (value: (stream: Diagnosis) => Series[1], more?: (stream: Diagnosis) => Labels): Series[] =>
    streams.map((stream) => [
      { slot: stream.slot, subscription: stream.subscription, ...more?.(stream) },
      value(stream),
    ]);
  const ofHolders = (field: 'bytes' | 'isStuck' | 'headroomBytes'): Series[] =>
    wal?.holders.map((holder) => [
      { kind: holder.kind, name: holder.name, database: holder.database },
      holder[field],
    ]) ?? [];
  const warnings = notices.filter(({ severity }) => severity === 'warning');

  const lines = [
    gauge('last_run_timestamp_seconds', 'When the last sample was taken.', [[{}, Math.floor(time / 1000)]]),
    gauge(
      'server_up',
      'Whether the server answered.',
      servers.map(({ side, problem }) => [{ side }, problem === null]),
    ),
    gauge(
      'notice',
      'A warning about a server or the pair.',
      warnings.map(({ id, side }) => [{ id, side }, 1]),
    ),
    gauge(
      'stream_verdict',
      "The stream's verdict, in the label.",
      ofStreams(
        () => 1,
        ({ verdict, severity }) => ({ verdict, severity }),
      ),
    ),
    gauge('stream_unhealthy', 'Whether the stream needs attention.', ofStreams(isUnhealthy)),
    gauge(
      'stream_lag_bytes',
      'WAL that the consumer has not confirmed.',
      ofStreams(({ figures }) => figures.lagBytes),
    ),
    gauge(
      'stream_retained_wal_bytes',
      'WAL that the slot keeps.',
      ofStreams(({ figures }) => figures.retainedBytes),
    ),
    gauge(
      'stream_headroom_bytes',
      'WAL that may be written before the slot can be lost.',
      ofStreams(({ figures }) => figures.headroomBytes),
    ),
    gauge(
      'stream_slot_lost_seconds',
      'The time until the slot can be lost.',
      ofStreams(({ figures }) => figures.slotLostSeconds),
    ),
    gauge(
      'stream_skipped_changes',
      'Updates and deletes that found no row, since the statistics were reset.',
      ofStreams(({ figures }) => figures.skips),
    ),
    gauge('wal_directory_bytes', "The size of the publisher's pg_wal.", [[{}, wal?.directoryBytes ?? null]]),
    gauge('wal_holder_bytes', 'WAL that a slot, a transaction or the archiver keeps.', ofHolders('bytes')),
    gauge('wal_holder_stuck', 'Whether the holder will not let go by itself.', ofHolders('isStuck')),
    gauge(
      'wal_holder_headroom_bytes',
      'WAL that may be written before this slot can be lost.',
      ofHolders('headroomBytes'),
    ),
  ];
  return `${lines.flat().join('\n')}\n`;
}

function labelsText(labels: Labels): string {
  const escaped = (value: string): string => value.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n');
  return Object.entries(labels)
    .map(([name, value]) => `${name}="${escaped(String(value ?? ''))}"`)
    .join(',');
}

import { accessSync, constants, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { styleText } from 'node:util';
import { printable } from '../../base/printable';
import type { Diagnosis, Tick } from '../../diagnosis/diagnosis';
import { MAX_RECORDING_SECONDS, readRecording, type Recording, writeRecording } from '../../diagnosis/recording';
import { jsonReport } from '../../diagnosis/report/json';
import { markdownReport } from '../../diagnosis/report/markdown';
import { textReport } from '../../diagnosis/report/text';
import { conclude } from '../../diagnosis/tracker';
import { readText, reasonOf } from '../../disk/read';
import { replaceFile } from '../../disk/write';
import { addProbes } from '../../live/probe';
import { record } from '../../live/record';
import { rethrowNamingSide, type SideOptions, targetsOf } from '../connections';
import { EXIT } from '../exit';
import { print, stderr } from '../streams';

export interface DiagnoseOptions extends SideOptions {
  readonly duration: number;
  readonly format: 'text' | 'json' | 'markdown';
  readonly record?: string;
  readonly replay?: string;
  readonly probe?: boolean;
}

const WIDEST_TEXT = 110;

export async function diagnose(options: DiagnoseOptions): Promise<void> {
  const recording = options.replay === undefined ? await sampleServers(options) : load(options.replay);
  const tick = conclude(recording);
  print(report(tick, options.format));
  if (options.format === 'json') {
    for (const { text, sql } of tick.notices.filter(({ severity }) => severity === 'warning')) {
      stderr().write(`replint: ${printable(sql ? `${text} ${sql}` : text)}\n`);
    }
  }
  if (options.record !== undefined) save(recording, options.record);
  const down = tick.servers.find(({ problem }) => problem !== null);
  if (down) throw new Error(`${down.side}: ${down.problem ?? ''}`);
  process.exitCode = tick.streams.some(isUnhealthy) ? EXIT.problems : EXIT.clean;
}

/** A stream that cannot be judged, and shows no sign of trouble, does not fail a health check. */
function isUnhealthy({ verdict, severity }: Diagnosis): boolean {
  return verdict === 'unknown' ? severity !== 'info' : verdict !== 'healthy';
}

function report(tick: Tick, format: DiagnoseOptions['format']): string {
  if (format === 'json') return jsonReport(tick);
  if (format === 'markdown') return markdownReport(tick);
  const { isTTY, columns } = process.stdout;
  const hasColors = isTTY && process.stdout.hasColors();
  return textReport(tick, {
    width: isTTY ? Math.min(columns || WIDEST_TEXT, WIDEST_TEXT) : Infinity,
    paint: (style, text) => (hasColors ? styleText(style, text) : text),
  });
}

function load(path: string): Recording {
  try {
    return readRecording(readText(path));
  } catch (error) {
    throw new Error(`cannot replay ${path}: ${(error as Error).message}`, { cause: error });
  }
}

function save(recording: Recording, path: string): void {
  try {
    replaceFile(path, writeRecording(recording));
  } catch (error) {
    throw new Error(`cannot record to ${path}: ${reasonOf(error)}`, { cause: error });
  }
}

function checkOptions({ publisher, duration, probe, record: path }: DiagnoseOptions): void {
  if (probe && publisher === undefined) throw new Error('--probe needs --publisher');
  if (duration > MAX_RECORDING_SECONDS) throw new Error(`--duration can be at most ${MAX_RECORDING_SECONDS} seconds`);
  if (path === undefined) return;
  try {
    accessSync(dirname(path), constants.W_OK);
    if (path === '' || statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw new Error('name a file');
  } catch (error) {
    throw new Error(`cannot record to ${path}: ${reasonOf(error)}`, { cause: error });
  }
}

async function sampleServers(options: DiagnoseOptions): Promise<Recording> {
  const targets = targetsOf(options);
  checkOptions(options);
  const interrupt = new AbortController();
  const stopEarly = (): void => interrupt.abort();
  const onProgress = (done: number): void => {
    if (done === 0) return;
    // Not `once`: npx passes the terminal's signal on, so it can arrive twice.
    if (done === 1) process.on('SIGINT', stopEarly);
    showProgress(`Sampling: ${done} of ${options.duration} s (Ctrl+C reports now)`);
  };
  try {
    showProgress('Connecting');
    const recording = await record(targets, { seconds: options.duration, signal: interrupt.signal, onProgress });
    if (interrupt.signal.aborted || !options.probe || !targets.publisher) return recording;
    process.off('SIGINT', stopEarly);
    showProgress('Probing');
    return await addProbes(recording, targets.publisher);
  } catch (error) {
    return rethrowNamingSide(error);
  } finally {
    showProgress('');
  }
}

function showProgress(text: string): void {
  if (stderr().isTTY) stderr().write(`\r\x1b[K${text}`);
}

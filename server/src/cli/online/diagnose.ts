import { accessSync, constants, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { styleText } from 'node:util';
import { printable } from '../../base/printable';
import type { Step } from '../../changes/step';
import { REMEDY_IDS, type Tick } from '../../diagnosis/diagnosis';
import { isUnhealthy, needsAttention } from '../../diagnosis/health';
import { MAX_RECORDING_SECONDS, readRecording, type Recording, writeRecording } from '../../diagnosis/recording';
import { jsonReport } from '../../diagnosis/report/json';
import { markdownReport } from '../../diagnosis/report/markdown';
import { prometheusReport } from '../../diagnosis/report/prometheus';
import { textReport } from '../../diagnosis/report/text';
import { streamTitle } from '../../diagnosis/report/wording';
import { remediesOfTick, scriptOf, stepsOf, stepsOfTick } from '../../diagnosis/steps';
import { conclude } from '../../diagnosis/tracker';
import { readText, reasonOf } from '../../disk/read';
import { replaceFile } from '../../disk/write';
import { addProbes } from '../../live/probe';
import { record } from '../../live/record';
import { type SideOptions, targetsOf } from '../connections';
import { EXIT } from '../exit';
import { print, stderr } from '../streams';
import { interruption } from './interruption';

export interface DiagnoseOptions extends SideOptions {
  readonly duration: number;
  readonly format: 'text' | 'json' | 'markdown' | 'psql' | 'prometheus';
  readonly remedy?: string;
  readonly stream?: string;
  readonly record?: string;
  readonly replay?: string;
  readonly probe?: boolean;
}

const WIDEST_TEXT = 110;

export async function diagnose(options: DiagnoseOptions): Promise<void> {
  checkChoice(options);
  const recording = options.replay === undefined ? await sampleServers(options) : load(options.replay);
  const tick = conclude(recording);
  // Neither the report nor the recording may be lost because the other cannot be written.
  try {
    print(report(tick, options));
    for (const text of remarksOn(tick, options)) stderr().write(`replint: ${printable(text)}\n`);
  } finally {
    if (options.record !== undefined) save(recording, options.record);
  }
  const down = tick.servers.find(({ problem }) => problem !== null);
  if (down) throw new Error(`${down.side}: ${down.problem ?? ''}`);
  if (recording.samples.length < 2) throw new Error('One sample is too few for a verdict.');
  process.exitCode = needsAttention(tick) ? EXIT.problems : EXIT.clean;
}

/** What a reader of standard output would miss in a format for machines. */
function remarksOn({ notices, streams }: Tick, { format, remedy, stream }: DiagnoseOptions): string[] {
  if (format === 'text' || format === 'markdown') return [];
  const isWholeScript = format === 'psql' && remedy === undefined && stream === undefined;
  const unmended = streams.filter((each) => isWholeScript && isUnhealthy(each) && stepsOf(each.advice).length === 0);
  return [
    ...notices.filter(({ severity }) => severity === 'warning').map(({ text }) => text),
    ...unmended.map(
      (each) => `${streamTitle(each)} is ${each.verdict}, and has no steps here. --format text has the advice.`,
    ),
  ];
}

/** The part of a tick that is about one subscription or slot. */
function partAbout(name: string, { streams, wal }: Tick): Pick<Tick, 'wal' | 'streams' | 'notices'> {
  const own = streams.filter(({ slot, subscription }) => name === slot || name === subscription);
  if (own.length > 0) return { wal: null, notices: [], streams: own };
  if (!wal?.holders.some((holder) => holder.kind === 'physical-slot' && holder.name === name))
    throw new Error('--stream names no subscription or slot that was sampled');
  return { wal: { ...wal, advice: wal.advice.filter(({ slot }) => slot === name) }, notices: [], streams: [] };
}

function chosenSteps(tick: Tick, { remedy, stream }: DiagnoseOptions): readonly Step[] {
  const scope = stream === undefined ? tick : partAbout(stream, tick);
  if (remedy === undefined) return stepsOfTick(scope);
  const offered = remediesOfTick(scope);
  const [chosen, ...others] = offered.filter(({ id }) => id === remedy);
  const ids = [...new Set(offered.map(({ id }) => id))].join(', ') || 'none';
  if (!chosen) throw new Error(`the remedy ${remedy} is not offered now; those offered are: ${ids}`);
  // One word must not drop every idle slot of a server.
  if (others.length > 0)
    throw new Error(`the remedy ${remedy} is offered more than once; choose with --stream, or copy it from the text`);
  return chosen.steps;
}

function checkChoice({ format, remedy, stream }: DiagnoseOptions): void {
  if ((remedy ?? stream) !== undefined && format !== 'psql')
    throw new Error('--remedy and --stream need --format psql');
  if (remedy !== undefined && !REMEDY_IDS.some((id) => id === remedy))
    throw new Error(`--remedy takes one of: ${REMEDY_IDS.join(', ')}`);
}

function report(tick: Tick, options: DiagnoseOptions): string {
  const { format } = options;
  if (format === 'json') return jsonReport(tick);
  if (format === 'markdown') return markdownReport(tick);
  if (format === 'prometheus') return prometheusReport(tick);
  if (format === 'psql') return scriptOf(chosenSteps(tick, options), tick.servers);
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
  const signal = interruption();
  const onProgress = (done: number): void =>
    showProgress(`Sampling: ${done} of ${options.duration} s (Ctrl+C reports now)`);
  try {
    showProgress('Connecting');
    const acceptsAnyState = options.format === 'prometheus';
    const recording = await record(targets, { seconds: options.duration, signal, onProgress, acceptsAnyState });
    if (signal.aborted || !options.probe || !targets.publisher) return recording;
    showProgress('Probing (Ctrl+C reports now)');
    return await addProbes(recording, targets.publisher, signal);
  } finally {
    showProgress('');
  }
}

function showProgress(text: string): void {
  if (stderr().isTTY) stderr().write(`\r\x1b[K${text}`);
}

import uPlot from 'uplot';
import type { Series } from '../src/panel/messages';

export const HEIGHT = 116;
const SHORTEST_SECONDS = 20;
const LABEL_PIXELS = 90;
const LOWEST_CEILING = 4096;
// Round numbers of bytes are powers of two.
const BYTE_STEPS = Array.from({ length: 50 }, (_, power) => 2 ** power);

export interface Line {
  readonly column: Exclude<keyof Series, 'seconds'>;
  readonly label: string;
  /** The name of a colour in base.css. */
  readonly colour: string;
  readonly isDashed?: boolean;
}

interface PlotOptions {
  lines: readonly Line[];
  format: (value: number) => string;
  marker: () => number | undefined;
  onHover: (index: number | undefined) => void;
}

export function createPlot(parent: HTMLElement, { lines, format, marker, onHover }: PlotOptions): uPlot {
  const axis: uPlot.Axis = {
    font: `11px ${getComputedStyle(document.body).fontFamily}`,
    stroke: () => themeColour('muted'),
    grid: { stroke: () => translucent('muted', 18), width: 1 },
    ticks: { show: false },
  };
  const options: uPlot.Options = {
    width: parent.clientWidth,
    height: HEIGHT,
    padding: [8, 30, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, points: { show: false } },
    scales: {
      x: { range: timeRange },
      y: { range: (_, __, highest) => [0, Math.max(highest * 1.1, LOWEST_CEILING)] },
    },
    axes: [
      { ...axis, size: 22, splits: timeLabels, grid: { show: false }, values: (_, seconds) => seconds.map(clockTime) },
      { ...axis, size: 66, space: 24, incrs: BYTE_STEPS, values: (_, values) => values.map(format) },
    ],
    series: [
      {},
      ...lines.map(({ colour, isDashed }) => ({
        stroke: () => themeColour(colour),
        fill: isDashed ? undefined : () => translucent(colour, 14),
        dash: isDashed ? [5, 3] : undefined,
        width: 1.5,
        points: { show: false },
      })),
    ],
    hooks: {
      setCursor: [({ cursor }) => onHover(cursor.idx ?? undefined)],
      draw: [(plot) => drawMarker(plot, marker())],
    },
  };
  return new uPlot(options, [[], ...lines.map(() => [])], parent);
}

/** From the data, because uPlot widens the range that it offers for a single point to a whole day. */
function timeRange({ data: [seconds] }: uPlot): uPlot.Range.MinMax {
  const [first = 0, last = 0] = [seconds[0], seconds[seconds.length - 1]];
  return [Math.min(first, last - SHORTEST_SECONDS), last];
}

/** Evenly spaced from end to end. Round times can be so far apart that a short chart gets one label, or none. */
function timeLabels({ bbox }: uPlot, _axis: number, first: number, last: number): number[] {
  const gaps = Math.max(1, Math.floor(bbox.width / devicePixelRatio / LABEL_PIXELS));
  return Array.from({ length: gaps + 1 }, (_, at) => first + ((last - first) * at) / gaps);
}

function drawMarker(plot: uPlot, second: number | undefined): void {
  if (second === undefined) return;
  plot.ctx.fillStyle = themeColour('muted');
  plot.ctx.fillRect(plot.valToPos(second, 'x', true), plot.bbox.top, devicePixelRatio, plot.bbox.height);
}

function clockTime(second: number): string {
  return new Date(second * 1000).toTimeString().slice(0, 8);
}

function themeColour(name: string): string {
  return getComputedStyle(document.body).getPropertyValue(`--${name}`);
}

function translucent(name: string, percent: number): string {
  return `color-mix(in srgb, ${themeColour(name)} ${percent}%, transparent)`;
}

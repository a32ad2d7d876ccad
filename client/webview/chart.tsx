import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type uPlot from 'uplot';
import type { Series } from '../src/panel/messages';
import { Section } from './controls';
import { createPlot, HEIGHT, type Line } from './plot';

interface ChartProps {
  title: string;
  lines: readonly Line[];
  format: (value: number) => string;
  series: Series;
  /** The time, in milliseconds, at which to draw a rule and read the values. */
  marker: number | undefined;
}

export function Chart({ title, lines, format, series, marker }: ChartProps): JSX.Element {
  const container = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const markedSecond = useRef<number>(undefined);
  markedSecond.current = marker === undefined ? undefined : marker / 1000;
  const [hovered, setHovered] = useState<number>();

  useLayoutEffect(() => {
    const element = container.current;
    if (!element) return undefined;
    const created = createPlot(element, { lines, format, onHover: setHovered, marker: () => markedSecond.current });
    plot.current = created;
    const resizes = new ResizeObserver(() => created.setSize({ width: element.clientWidth, height: HEIGHT }));
    resizes.observe(element);
    // A canvas does not follow CSS variables, which VS Code rewrites on this element when the theme changes.
    const themes = new MutationObserver(() => created.redraw(false));
    themes.observe(document.documentElement, { attributeFilter: ['style'] });
    return () => {
      resizes.disconnect();
      themes.disconnect();
      created.destroy();
    };
  }, [lines, format]);

  useLayoutEffect(() => {
    plot.current?.setData([series.seconds, ...lines.map(({ column }) => series[column])]);
  }, [series, lines]);

  const index = hovered ?? series.seconds.findLastIndex((second) => second <= (markedSecond.current ?? Infinity));
  const legend = (
    <ul class="legend">
      {lines.map(({ column, label, colour, isDashed }) => {
        const value = series[column][index] ?? null;
        return (
          <li key={column}>
            <span class={isDashed ? 'stroke dashed' : 'stroke'} style={{ color: `var(--${colour})` }} />
            {label} <b>{value === null ? 'no sample' : format(value)}</b>
          </li>
        );
      })}
    </ul>
  );
  return (
    <Section title={title}>
      <div ref={container} class="chart" role="img" aria-label={`${title} over time`} />
      {legend}
    </Section>
  );
}

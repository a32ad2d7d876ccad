import type { JSX } from 'preact';
import type { Figures } from '../../server/src/live/diagnosis';
import { describeFigures } from '../../server/src/live/figures-text';

const LONGEST_HEADLINE = 32;

export function FigureList(figures: Figures): JSX.Element {
  // The pipeline shows the two rates.
  const rows = describeFigures({ ...figures, walRate: null, drainRate: null });
  return (
    <dl class="figures">
      {rows.map(({ label, value }, index) => (
        <div key={index}>
          <dt>{label}</dt>
          <dd class={value.length > LONGEST_HEADLINE ? undefined : 'headline'}>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

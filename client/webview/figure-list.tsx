import type { JSX } from 'preact';
import { describeFigures, type Figures } from '../../server/src/api/diagnosis';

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

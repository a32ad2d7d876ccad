import type { JSX } from 'preact';
import { type Diagnosis, formatBytes, formatRate, VERDICTS } from '../../server/src/api/diagnosis';
import type { ChosenStream } from '../src/panel/messages';
import { Chart } from './chart';
import { Button, Section, SqlBlock } from './controls';
import { FigureList } from './figure-list';
import { Icon } from './icon';
import { Pipeline } from './pipeline';
import { Process } from './process';

interface StreamDetailProps extends ChosenStream {
  /** The moment of a recording that the verdict is about. */
  marker: number | undefined;
}

const LAG = [{ column: 'lagBytes', label: 'Lag', colour: 'yellow' }] as const;
const RATES = [
  { column: 'walRate', label: 'WAL written', colour: 'purple', isDashed: true },
  { column: 'drainRate', label: 'Drained', colour: 'blue' },
] as const;

export function StreamDetail({ diagnosis, series, cause, marker }: StreamDetailProps): JSX.Element {
  const { walsender, applyWorker, evidence, figures } = diagnosis;
  return (
    <main class={`detail ${diagnosis.severity}`}>
      <Verdict diagnosis={diagnosis} cause={cause} />
      <Pipeline {...diagnosis} />
      <FigureList {...figures} />
      {series.lagBytes.some((lag) => lag !== null) && (
        <div class="pair">
          <Chart title="Lag" lines={LAG} format={formatBytes} series={series} marker={marker} />
          <Chart title="Rates" lines={RATES} format={formatRate} series={series} marker={marker} />
        </div>
      )}
      <div class="pair">
        <Process title="Walsender" side="publisher" profile={walsender} />
        <Process title="Apply worker" side="subscriber" profile={applyWorker} />
      </div>
      <div class="pair">
        <Remedies {...diagnosis} />
        <Section title="Evidence">
          <ul class="bullets">
            {evidence.map((text, index) => (
              <li key={index}>{text}</li>
            ))}
          </ul>
        </Section>
      </div>
    </main>
  );
}

function Verdict({ diagnosis, cause }: Pick<ChosenStream, 'diagnosis' | 'cause'>): JSX.Element {
  const { verdict, severity, summary, confidence, alternatives, slot, subscription } = diagnosis;
  const names = [subscription !== null && `subscription ${subscription}`, slot !== null && `slot ${slot}`];
  return (
    <section class="verdict" aria-label="Verdict">
      <div class="verdict-bar">
        <Icon name={severity} />
        <h2 aria-live="polite">{VERDICTS[verdict].title}</h2>
        <code>{verdict}</code>
        <span class="muted">{[`${confidence} confidence`, ...names].filter(Boolean).join(' · ')}</span>
      </div>
      <p class="summary">{summary}</p>
      {alternatives.length > 0 && (
        <p class="muted">Not ruled out: {alternatives.map((other) => VERDICTS[other].title).join('; ')}.</p>
      )}
      {cause && (
        <p>
          {cause.what} <Button look="link" label={cause.where} request={{ type: 'openCause' }} />
        </p>
      )}
      {diagnosis.splitHelps && <Button look="primary" label="Plan a Split…" request={{ type: 'planSplit' }} />}
    </section>
  );
}

function Remedies({ advice, willNotHelp }: Diagnosis): JSX.Element {
  return (
    <div class="stack">
      <Section title="What to do">
        {advice.length === 0 && <p class="muted">Nothing.</p>}
        <ul class="marked">
          {advice.map((item, index) => (
            <li key={index}>
              <Icon name="arrow" />
              <div>
                <p>{item.text}</p>
                <SqlBlock {...item} />
              </div>
            </li>
          ))}
        </ul>
      </Section>
      {willNotHelp.length > 0 && (
        <Section title="What will not help">
          <ul class="marked">
            {willNotHelp.map((text, index) => (
              <li key={index}>
                <Icon name="cross" />
                <p>{text}</p>
              </li>
            ))}
          </ul>
        </Section>
      )}
    </div>
  );
}

import type { ComponentChildren, JSX } from 'preact';
import {
  formatBytes,
  formatRate,
  listOf,
  type ServerState,
  streamTitle,
  VERDICTS,
} from '../../server/src/api/diagnosis';
import type { ChosenStream, StreamRow } from '../src/panel/messages';
import { AdviceList } from './advice';
import { Chart } from './chart';
import { Button, Section } from './controls';
import { FigureList } from './figure-list';
import { Icon } from './icon';
import { Pipeline } from './pipeline';
import { Process } from './process';

interface StreamDetailProps extends ChosenStream {
  /** The moment of a recording that the verdict is about. */
  marker: number | undefined;
  servers: readonly ServerState[];
  /** The other streams that have the same cause. */
  sharers: readonly StreamRow[];
  children: ComponentChildren;
}

const LAG = [{ column: 'lagBytes', label: 'Lag', colour: 'yellow' }] as const;
const RATES = [
  { column: 'walRate', label: 'WAL written', colour: 'purple', isDashed: true },
  { column: 'drainRate', label: 'Drained', colour: 'blue' },
] as const;

export function StreamDetail(props: StreamDetailProps): JSX.Element {
  const { diagnosis, series, marker, servers, children } = props;
  const { walsender, applyWorker, evidence, figures, advice, willNotHelp } = diagnosis;
  const remedies = advice.length > 0 && (
    <Section title="What to do">
      <AdviceList key={diagnosis.key} advice={advice} servers={servers} />
    </Section>
  );
  // Where nothing flows, the charts have less to say than the remedy.
  const isStalled = diagnosis.severity === 'error';
  return (
    <main class={`detail ${diagnosis.severity}`}>
      <Verdict {...props} />
      <Pipeline {...diagnosis} />
      <FigureList {...figures} />
      {isStalled && remedies}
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
      {!isStalled && remedies}
      <div class="pair">
        <Section title="Evidence">
          <ul class="bullets">
            {evidence.map((text, index) => (
              <li key={index}>{text}</li>
            ))}
          </ul>
        </Section>
        {willNotHelp.length > 0 && <Futile texts={willNotHelp} />}
      </div>
      {children}
    </main>
  );
}

function Verdict({ diagnosis, cause, sharers }: StreamDetailProps): JSX.Element {
  const { verdict, severity, summary, confidence, alternatives } = diagnosis;
  return (
    <section class="verdict" aria-label="Verdict">
      <div class="verdict-bar">
        <Icon name={severity} />
        <h2 aria-live="polite">{VERDICTS[verdict].title}</h2>
        <code>{verdict}</code>
        <span class="muted">
          {confidence} confidence · {streamTitle(diagnosis)}
        </span>
      </div>
      <p class="summary">{summary}</p>
      {sharers.length > 0 && (
        <p class="sharers">
          The same cause holds up {listOf(sharers.map((row) => row.subscription ?? row.slot ?? ''))}. Deal with it once
          for all of them.
        </p>
      )}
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

function Futile({ texts }: { texts: readonly string[] }): JSX.Element {
  return (
    <Section title="What will not help">
      <ul class="marked">
        {texts.map((text, index) => (
          <li key={index}>
            <Icon name="cross" />
            <p>{text}</p>
          </li>
        ))}
      </ul>
    </Section>
  );
}

import type { JSX } from 'preact';
import type { Procedure, Remark, Runbook } from '../../server/src/api/diagnosis';
import { Button, Section } from './controls';
import { Icon } from './icon';
import { Steps } from './steps';

export function RunbookPage({ title, summary, sections, action }: Runbook): JSX.Element {
  return (
    <main class="runbook">
      <section class={`verdict ${summary.severity ?? 'info'}`} aria-label="Summary">
        <div class="verdict-bar">
          {summary.severity && <Icon name={summary.severity} />}
          <h2>{title}</h2>
        </div>
        <p class="summary">{summary.text}</p>
        <Details {...summary} />
        {action && <Button look="primary" label={action.title} request={{ type: 'act' }} />}
      </section>
      {sections.map(
        ({ heading, remarks = [], procedures = [], isFolded }) =>
          remarks.length + procedures.length > 0 && (
            <Section key={heading} title={heading}>
              <ul class="marked">
                {remarks.map((remark, index) => (
                  <li key={index}>
                    <Icon name={remark.severity ?? 'dot'} />
                    <div>
                      <p>{remark.text}</p>
                      <Details {...remark} />
                      <Procedures procedures={remark.procedures ?? []} opensFirst={index === 0} />
                    </div>
                  </li>
                ))}
              </ul>
              <Procedures procedures={procedures} opensFirst={!isFolded} />
            </Section>
          ),
      )}
    </main>
  );
}

function Details({ details = [] }: Remark): JSX.Element {
  return (
    <>
      {details.map((text, index) => (
        <p key={index} class="muted">
          {text}
        </p>
      ))}
    </>
  );
}

function Procedures({
  procedures,
  opensFirst,
}: {
  procedures: readonly Procedure[];
  opensFirst: boolean;
}): JSX.Element {
  return (
    <>
      {procedures.map((procedure, index) => (
        <Steps key={index} procedure={procedure} isOpen={opensFirst && index === 0} />
      ))}
    </>
  );
}

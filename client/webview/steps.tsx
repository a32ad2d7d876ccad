import type { JSX } from 'preact';
import { isLossy, plural, type Procedure, type Step, stepHeading } from '../../server/src/api/diagnosis';
import { Button, CopyButton } from './controls';
import { Icon } from './icon';

interface StepsProps {
  procedure: Procedure;
  isOpen: boolean;
}

/** A numbered list. The reader may fold it, and a new tick leaves that alone as long as `isOpen` stays the same. */
export function Steps({ procedure: { title, steps, script }, isOpen }: StepsProps): JSX.Element {
  return (
    <div class="procedure">
      <Button look="tool" icon="script" label="Open as script" request={{ type: 'openScript', script }} />
      <details open={isOpen}>
        <summary>
          {title} <span class="muted">· {plural(steps.length, 'step')}</span>
          {steps.some(isLossy) && <span class="tag error">destroys or skips data</span>}
        </summary>
        <ol class="steps">
          {steps.map((step, index) => (
            <StepItem key={index} step={step} number={index + 1} />
          ))}
        </ol>
      </details>
    </div>
  );
}

function StepItem({ step, number }: { step: Step; number: number }): JSX.Element {
  const { sql, why } = step;
  return (
    <li class={isLossy(step) ? 'error lossy' : undefined}>
      <div class="step-bar">
        <span>
          {isLossy(step) && <Icon name="error" />} <b>{stepHeading(step)}</b>
        </span>
        <CopyButton label={`Copy step ${number}`} request={{ type: 'copy', text: sql ?? why }} />
      </div>
      <p>{why}</p>
      {sql !== undefined && <pre tabIndex={0}>{sql.trimEnd()}</pre>}
    </li>
  );
}

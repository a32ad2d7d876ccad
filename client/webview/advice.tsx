import type { JSX } from 'preact';
import { type Advice, isShort, type Remedy, scriptOf, type ServerState } from '../../server/src/api/diagnosis';
import { Icon } from './icon';
import { Steps } from './steps';

interface AdviceProps {
  advice: readonly Advice[];
  /** A script makes sure that it runs on these. */
  servers: readonly ServerState[];
}

export function AdviceList({ advice, servers, isFolded }: AdviceProps & { isFolded?: boolean }): JSX.Element {
  return (
    <ul class="marked">
      {advice.map(({ text, remedy }, index) => (
        <li key={remedy ? `${index} ${remedy.id}` : index}>
          <Icon name="arrow" />
          <div>
            <p>{text}</p>
            {remedy && (
              <RemedySteps
                remedy={remedy}
                servers={servers}
                isOpen={!isFolded && remedy.isRecommended && isShort(remedy)}
              />
            )}
          </div>
        </li>
      ))}
    </ul>
  );
}

interface RemedyProps extends Pick<AdviceProps, 'servers'> {
  remedy: Remedy;
  isOpen: boolean;
}

export function RemedySteps({ remedy: { steps, isRecommended }, servers, isOpen }: RemedyProps): JSX.Element {
  const title = isRecommended ? 'To run' : 'Optional';
  return <Steps procedure={{ title, steps, script: scriptOf(steps, servers) }} isOpen={isOpen} />;
}

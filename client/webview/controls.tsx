import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { PageRequest } from '../src/panel/messages';
import { send } from './host';
import { Icon, type IconName } from './icon';

interface ButtonProps {
  label: string;
  request: PageRequest;
  icon?: IconName;
  /** A tool drops its label in a narrow column. */
  look?: 'primary' | 'secondary' | 'tool' | 'link';
  disabled?: boolean;
  onSent?: () => void;
}

export function Button({ label, request, icon, look = 'secondary', disabled, onSent }: ButtonProps): JSX.Element {
  const onClick = (): void => {
    send(request);
    onSent?.();
  };
  return (
    <button type="button" class={look} title={look === 'tool' ? label : undefined} {...{ disabled, onClick }}>
      {icon && <Icon name={icon} />}
      <span class="label">{label}</span>
    </button>
  );
}

const COPIED_MILLISECONDS = 1500;

export function CopyButton(props: Pick<ButtonProps, 'label' | 'request' | 'disabled'>): JSX.Element {
  const [isCopied, setCopied] = useState(false);
  useEffect(() => {
    if (!isCopied) return undefined;
    const timer = setTimeout(() => setCopied(false), COPIED_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [isCopied]);
  return (
    <>
      <Button {...props} look="tool" icon={isCopied ? 'check' : 'copy'} onSent={() => setCopied(true)} />
      <span class="spoken" role="status">
        {isCopied && 'Copied'}
      </span>
    </>
  );
}

interface SectionProps {
  title: string;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, actions, children }: SectionProps): JSX.Element {
  return (
    <section aria-label={title}>
      <div class="section-bar">
        <h3>{title}</h3>
        {actions}
      </div>
      {children}
    </section>
  );
}

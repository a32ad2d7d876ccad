import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { formatBytes, VERDICTS } from '../../server/src/api/diagnosis';
import type { StreamRow, Watching } from '../src/panel/messages';
import { send } from './host';
import { Icon } from './icon';

const STEPS: Partial<Record<string, number>> = { ArrowUp: -1, ArrowDown: 1, Home: -Infinity, End: Infinity };

// Focus stays on the list itself, because a row that moves in the order would lose it.
export function StreamList({ groups, chosen }: Pick<Watching, 'groups'> & { chosen: string }): JSX.Element {
  const streams = groups.flat();
  const list = useRef<HTMLDivElement>(null);
  // Keys may be pressed faster than the host answers.
  const wanted = useRef(chosen);
  useLayoutEffect(() => {
    wanted.current = chosen;
    if (document.activeElement !== list.current) return;
    list.current?.querySelector('[aria-selected="true"]')?.scrollIntoView({ block: 'nearest' });
  }, [chosen]);

  const choose = (key: string): void => {
    wanted.current = key;
    send({ type: 'choose', key });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = STEPS[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const index = streams.findIndex(({ key }) => key === wanted.current) + step;
    const next = streams[Math.max(0, Math.min(streams.length - 1, index))];
    if (next) choose(next.key);
  };

  const option = ({ key, slot, subscription, verdict, severity, lagBytes }: StreamRow): JSX.Element => (
    <div key={key} id={rowId(key)} role="option" aria-selected={key === chosen} onClick={() => choose(key)}>
      <Icon name={severity} />
      <span class="name" title={subscription ?? slot ?? ''}>
        {subscription ?? slot}
      </span>
      <span class="lag">{lagBytes !== null && formatBytes(lagBytes)}</span>
      <span class="state">{VERDICTS[verdict].title}</span>
    </div>
  );

  return (
    <nav>
      <h3 id="streams-title">Streams, worst first</h3>
      <div
        ref={list}
        class="streams"
        role="listbox"
        tabIndex={0}
        aria-labelledby="streams-title"
        aria-activedescendant={rowId(chosen)}
        onKeyDown={onKeyDown}
      >
        {groups.map((group) =>
          group.length === 1 ? (
            group.map(option)
          ) : (
            <div key={group[0]?.key} role="group" aria-label={`${group.length} streams, one cause`}>
              <p aria-hidden="true">{group.length} streams, one cause</p>
              {group.map(option)}
            </div>
          ),
        )}
      </div>
    </nav>
  );
}

function rowId(key: string): string {
  return `stream-${encodeURIComponent(key)}`;
}

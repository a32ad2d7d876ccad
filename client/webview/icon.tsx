import type { JSX } from 'preact';

const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5z';

// Each state has a shape of its own, so that none is told by colour alone.
const PATHS = {
  ok: `${RING}M5.2 8.2l2 2l3.6-4.2`,
  info: `${RING}M8 7.2v4M8 4.8v.1`,
  warning: 'M8 2l6.5 11.5h-13zM8 6.4v3.4M8 11.6v.1',
  error: `${RING}M5.7 5.7l4.6 4.6M10.3 5.7l-4.6 4.6`,
  pause: 'M5.5 3v10M10.5 3v10',
  play: 'M4.5 2.8v10.4l8.5-5.2z',
  copy: 'M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1',
  check: 'M3 8.5l3.2 3.2l6.8-7.4',
  save: 'M8 2v8M4.8 7l3.2 3.2l3.2-3.2M2.5 11v2.5h11v-2.5',
  open: 'M1.75 13v-10h4.25l1.5 1.7h6.75v8.3z',
  audit: 'M2 4l1.3 1.3l2.2-2.6M2 10.5l1.3 1.3l2.2-2.6M8 4.2h6M8 10.8h6',
  plug: 'M6 2v3M10 2v3M4 5h8v2.5a4 4 0 0 1-8 0zM8 11.5v3',
  script: 'M3.5 1.75h6l3 3v9.5h-9zM5.8 7l1.7 1.6l-1.7 1.6M8.6 11h1.9',
  dot: 'M8 7.2a.8 .8 0 1 0 0 1.6a.8 .8 0 0 0 0-1.6z',
  cross: 'M4 4l8 8M12 4l-8 8',
  arrow: 'M2.5 8h10.5M9.5 4.5l3.5 3.5l-3.5 3.5',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

import { type JSX, render } from 'preact';
import type { PageState } from '../src/panel/messages';
import { send } from './host';
import { RunbookPage } from './runbook-page';
import { WatchPage } from './watch-page';
import { WelcomePage } from './welcome-page';
import 'uplot/dist/uPlot.min.css';
import './styles/base.css';
import './styles/layout.css';
import './styles/stream.css';
import './styles/steps.css';
import './styles/wal.css';

function pageOf(state: PageState): JSX.Element {
  if (state.kind === 'runbook') return <RunbookPage {...state} />;
  return state.kind === 'welcome' ? <WelcomePage {...state} /> : <WatchPage {...state} />;
}

window.addEventListener('message', ({ data: state }: MessageEvent<PageState>) => {
  render(pageOf(state), document.body);
});
send({ type: 'ready' });

import { render } from 'preact';
import 'uplot/dist/uPlot.min.css';
import type { PanelState } from '../src/live/messages';
import { send } from './host';
import './styles/base.css';
import './styles/layout.css';
import './styles/stream.css';
import { WatchPage } from './watch-page';
import { WelcomePage } from './welcome-page';

window.addEventListener('message', ({ data: state }: MessageEvent<PanelState>) => {
  render(state.kind === 'welcome' ? <WelcomePage {...state} /> : <WatchPage {...state} />, document.body);
});
send({ type: 'ready' });

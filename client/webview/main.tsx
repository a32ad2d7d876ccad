import { render } from 'preact';
import type { PanelState } from '../src/panel/messages';
import { send } from './host';
import { WatchPage } from './watch-page';
import { WelcomePage } from './welcome-page';
import 'uplot/dist/uPlot.min.css';
import './styles/base.css';
import './styles/layout.css';
import './styles/stream.css';

window.addEventListener('message', ({ data: state }: MessageEvent<PanelState>) => {
  render(state.kind === 'welcome' ? <WelcomePage {...state} /> : <WatchPage {...state} />, document.body);
});
send({ type: 'ready' });

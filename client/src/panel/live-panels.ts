import type { Audits } from '../audit/audits';
import type { SavedConnection } from '../connections/saved-connections';
import { type Services, targetsToConnect } from '../connections/services';
import { LiveFeed } from './feeds';
import { Panel } from './panel';
import { type Status, statusOf } from './status';
import { newTab } from './tabs';

const ALARMS: readonly Status['alarm'][] = ['error', 'warning', undefined];

/** A panel for each watched connection, so that watching one never costs the samples of another. */
export class LivePanels {
  /** The newest first. */
  #panels: Panel[] = [];

  constructor(
    private readonly services: Services,
    private readonly audits: Audits,
  ) {}

  /** Shows the panel that the status bar speaks of, or the welcome page. */
  reveal(): void {
    (this.#mostUrgent() ?? this.#create()).view.tab.reveal();
  }

  async watch(connection: SavedConnection): Promise<void> {
    const targets = await targetsToConnect(this.services, connection);
    const panel = this.of(connection.id) ?? this.#panels.find(({ feed }) => !feed) ?? this.#create();
    panel.view.tab.reveal();
    if (panel.live) {
      panel.live.resume();
      return;
    }
    const feed = new LiveFeed(connection, targets, () => this.#update(panel));
    panel.feed = feed;
    this.#update(panel);
    await feed.start();
  }

  of(id: string): Panel | undefined {
    return this.#panels.find(({ live }) => live?.connection.id === id);
  }

  updateAll(): void {
    for (const panel of this.#panels) this.#update(panel);
  }

  dispose(): void {
    for (const { view } of this.#panels) view.tab.dispose();
  }

  #create(): Panel {
    const panel = new Panel(newTab('replint.panel', 'Replint'), this.services, this.audits);
    this.#panels = [panel, ...this.#panels];
    panel.view.tab.onDidDispose(() => {
      this.#panels = this.#panels.filter((other) => other !== panel);
      this.#showStatus();
    });
    return panel;
  }

  #update({ view, feed }: Panel): void {
    if (view.isClosed) return;
    if (feed) view.tab.title = `Replint: ${feed.title}`;
    view.update();
    this.#showStatus();
  }

  #showStatus(): void {
    this.services.status.show(this.#mostUrgent()?.live);
  }

  #mostUrgent(): Panel | undefined {
    const rank = ({ live }: Panel): number => ALARMS.indexOf(statusOf(live).alarm);
    return this.#panels.toSorted((a, b) => rank(a) - rank(b))[0];
  }
}

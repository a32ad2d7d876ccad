import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { type Browser, chromium, type FrameLocator, type Locator, type Page } from 'playwright-core';
import { chromiumPath, EditorServer } from './editor-server';

export interface EditorOptions {
  /** A folder to copy as the workspace. */
  copyOf?: string;
  /** Further files of the workspace, by relative path. */
  files?: Record<string, string>;
  /** The file to open at the start. */
  open?: string;
  settings?: Record<string, unknown>;
  /** Leaves workspace trust on, so that the folder opens in Restricted Mode. */
  restricted?: boolean;
  viewport?: { width: number; height: number };
}

/** A real VS Code with the packaged extension, driven in Chromium. It is slow to start, so share one in a file. */
export class Editor {
  private constructor(
    readonly page: Page,
    /** The workspace folder. */
    readonly folder: string,
    readonly server: EditorServer,
    private readonly browser: Browser,
  ) {}

  static async start(options: EditorOptions = {}): Promise<Editor> {
    const home = mkdtempSync(join(tmpdir(), 'replint-editor-'));
    const folder = join(home, basename(options.copyOf ?? 'project'));
    mkdirSync(folder);
    if (options.copyOf) cpSync(options.copyOf, folder, { recursive: true });
    const server = new EditorServer(home);
    server.writeSettings(options.settings ?? {});
    const browser = await chromium.launch({
      executablePath: chromiumPath(),
      args: ['--disable-background-networking', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
    });
    const page = await browser.newPage({ viewport: options.viewport ?? { width: 1280, height: 800 } });
    page.setDefaultTimeout(60_000);
    const editor = new Editor(page, folder, server, browser);
    try {
      for (const [path, text] of Object.entries(options.files ?? {})) editor.writeFile(path, text);
      const address = await server.start(options.restricted ?? false);
      const payload = options.open ? [['openFile', `vscode-remote://${address}${join(folder, options.open)}`]] : [];
      await page.goto(`http://${address}/?${new URLSearchParams({ folder, payload: JSON.stringify(payload) })}`);
      await page
        .locator(options.open ? '.editor-instance .view-line' : '.explorer-folders-view')
        .first()
        .waitFor();
      // A palette that opens before the manifest is read stays without its commands. The icon comes from there too.
      await page.locator('.activitybar').getByRole('tab', { name: 'Replint' }).waitFor();
    } catch (error) {
      await editor.stop();
      throw error;
    }
    return editor;
  }

  async stop(): Promise<void> {
    await this.browser.close();
    await this.server.stop();
    rmSync(dirname(this.folder), { recursive: true, force: true, maxRetries: 5 });
  }

  /** Writes to the disk, behind the editor's back. */
  writeFile(path: string, text: string): void {
    mkdirSync(dirname(join(this.folder, path)), { recursive: true });
    writeFileSync(join(this.folder, path), text);
  }

  /** Runs a command by its title in the palette. */
  async command(title: string): Promise<void> {
    await this.#quickOpen(`>${title}`);
    await this.pick(title);
  }

  /** Chooses a row of the quick pick that is showing. */
  async pick(label: string | RegExp): Promise<void> {
    await this.page.locator('.quick-input-list .monaco-list-row:visible', { hasText: label }).first().click();
  }

  /** Answers the input box with this prompt. */
  async answer(prompt: string | RegExp, text: string): Promise<void> {
    await this.page.locator('.quick-input-message', { hasText: prompt }).waitFor();
    await this.fillInput(text);
    await this.acceptInput();
  }

  async openFile(path: string): Promise<void> {
    await this.#quickOpen(join(this.folder, path));
    await this.pick(basename(path));
    await this.shownFile(path).waitFor();
  }

  /** Puts the cursor on a line and column of the active editor, both counted from 1. */
  async goTo(line: number, column: number): Promise<void> {
    await this.#quickOpen(`:${line}:${column}`);
    await this.pick(`line ${line}`);
    await this.#focusedEditor().waitFor();
  }

  activeTab(title: string | RegExp): Locator {
    return this.page.locator('.editor-group-container.active .tab.active', { hasText: title });
  }

  /** A tab becomes active before its text is in the editor. */
  shownFile(path: string): Locator {
    return this.page.locator(`.editor-group-container.active .monaco-editor[data-uri$="/${path}"]:visible`);
  }

  squiggles(severity: 'error' | 'warning' | 'info'): Locator {
    return this.page.locator(`.editor-group-container.active .monaco-editor .squiggly-${severity}`);
  }

  /** The lines of the active editor that are on screen. */
  visibleText(): Promise<string> {
    return this.page.locator('.editor-group-container.active .view-lines > .view-line').evaluateAll((lines) =>
      (lines as HTMLElement[])
        .sort((a, b) => a.offsetTop - b.offsetTop)
        .map((line) => line.textContent.replaceAll('\u00a0', ' '))
        .join('\n'),
    );
  }

  /** Opens the hover at the cursor, and waits until it holds this text. */
  async hover(text: string | RegExp): Promise<Locator> {
    // A pointer that rests on the text cancels a hover that is still being computed.
    await this.page.mouse.move(0, 0);
    await this.#focusedEditor().waitFor();
    await this.page.keyboard.press('Control+K');
    await this.page.keyboard.press('Control+I');
    const hover = this.page.locator('.monaco-hover:visible', { hasText: text });
    await hover.waitFor();
    return hover;
  }

  /** Applies the code action with this title at the cursor, and returns the titles of all that were offered. */
  async quickFix(title: string | RegExp): Promise<string[]> {
    await this.page.keyboard.press('Control+.');
    const rows = this.page.locator('.action-widget .monaco-list-row.action');
    const wanted = rows.filter({ hasText: title }).first();
    await wanted.waitFor();
    const titles = await rows.locator('.title').allTextContents();
    // An overlay swallows clicks on the menu.
    while (!(await wanted.getAttribute('class'))?.includes('focused')) await this.page.keyboard.press('ArrowDown');
    await this.page.keyboard.press('Enter');
    return titles;
  }

  /** The content of the webview that is showing. */
  webview(): FrameLocator {
    return this.page.frameLocator('iframe.webview:visible').frameLocator('#active-frame');
  }

  /** Replint's item in the status bar, which shows once its features have loaded. */
  statusItem(): Locator {
    return this.page.locator('.statusbar-item[id$="replint.live"]');
  }

  toast(text: string | RegExp): Locator {
    return this.page.locator('.notification-toast', { hasText: text });
  }

  async theme(name: 'Dark Modern' | 'Light Modern' | 'Dark High Contrast'): Promise<void> {
    await this.command('Preferences: Color Theme');
    await this.page.getByPlaceholder('Select Color Theme').waitFor();
    await this.fillInput(name);
    await this.pick(name);
  }

  /** Saves test-output/NAME.png. */
  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: join('test-output', `${name}.png`) });
  }

  // A webview takes the focus at a time that no test can know, and a key that is pressed just then is lost. So the
  // quick input is driven by events that are sent to its elements.

  /** Replaces the text of the quick input that is showing. */
  async fillInput(text: string): Promise<void> {
    await this.#input().evaluate((input: HTMLInputElement, value) => {
      input.value = value;
      input.dispatchEvent(new Event('input', { bubbles: true }));
    }, text);
  }

  async acceptInput(): Promise<void> {
    await this.#input().evaluate((input) => {
      input.focus();
      input.dispatchEvent(new KeyboardEvent('keydown', { key: 'Enter', code: 'Enter', keyCode: 13, bubbles: true }));
    });
  }

  async #quickOpen(text: string): Promise<void> {
    await this.page.locator('.command-center-quick-pick').dispatchEvent('click');
    await this.page.getByPlaceholder('Search files by name').waitFor();
    await this.fillInput(text);
  }

  #focusedEditor(): Locator {
    return this.page.locator('.editor-group-container.active .monaco-editor.focused');
  }

  #input(): Locator {
    return this.page.locator('.quick-input-box input:visible');
  }
}

import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { name, version } from '../../package.json';
import { findOnPath, freePort, installedTool, installFromCondaForge, installFromDebian } from './tools';

const QUIET_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  // A webview that has just been opened or uncovered takes the focus at a time that no test can know.
  'workbench.quickOpen.closeOnFocusLost': false,
  'workbench.reduceMotion': 'on',
  'workbench.colorTheme': 'Default Dark Modern',
  'chat.disableAIFeatures': true,
  'editor.minimap.enabled': false,
  'editor.cursorBlinking': 'solid',
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'git.enabled': false,
  'remote.autoForwardPorts': false,
  'security.workspace.trust.startupPrompt': 'never',
};

export function packagedExtension(): string {
  const path = resolve(`${name}-${version}.vsix`);
  if (!existsSync(path)) throw new Error(`${path} is missing. Run "npm run package" first.`);
  return path;
}

export function chromiumPath(): string {
  const path = findOnPath('chromium') ?? (installFromDebian('chromium') ? findOnPath('chromium') : undefined);
  if (!path) throw new Error('The editor tests need Chromium. Install it, so that "chromium" is on PATH.');
  return path;
}

/** code-server with the packaged extension installed, and all its state under `home`. */
export class EditorServer {
  readonly userData: string;
  readonly extensions: string;
  readonly #launcher: string;
  readonly #env: NodeJS.ProcessEnv;
  #process: ChildProcess | undefined;

  constructor(home: string) {
    const bin = installedTool('code-server') ?? installFromCondaForge('code-server', 'code-server=4.114');
    if (!bin) throw new Error('The editor tests install code-server from conda-forge. Put micromamba on PATH.');
    this.userData = join(home, 'data');
    this.extensions = join(home, 'extensions');
    this.#launcher = join(bin, 'code-server');
    this.#env = {
      ...process.env,
      // The launcher runs the first node on PATH, and needs its own.
      PATH: `${bin}${delimiter}${process.env.PATH}`,
      XDG_CONFIG_HOME: home,
      XDG_DATA_HOME: home,
      EXTENSIONS_GALLERY: '{}',
    };
    execFileSync(this.#launcher, [...this.#folders(), '--install-extension', packagedExtension()], { env: this.#env });
  }

  writeSettings(settings: object): void {
    mkdirSync(join(this.userData, 'User'), { recursive: true });
    writeFileSync(join(this.userData, 'User', 'settings.json'), JSON.stringify({ ...QUIET_SETTINGS, ...settings }));
  }

  /** Returns the address at which it listens. */
  async start(restricted: boolean): Promise<string> {
    const address = `127.0.0.1:${await freePort()}`;
    const flags = ['--auth', 'none', '--bind-addr', address, '--disable-telemetry', '--disable-update-check'];
    if (!restricted) flags.push('--disable-workspace-trust');
    const child = spawn(this.#launcher, [...this.#folders(), ...flags], {
      env: this.#env,
      detached: true,
      stdio: 'ignore',
    });
    this.#process = child;
    while (!(await fetch(`http://${address}/healthz`).catch(() => undefined))?.ok) {
      if (child.exitCode !== null) throw new Error(`code-server ended with status ${child.exitCode}.`);
      await sleep(100);
    }
    return address;
  }

  async stop(): Promise<void> {
    const child = this.#process;
    this.#process = undefined;
    if (!child?.pid || child.exitCode !== null) return;
    process.kill(-child.pid, 'SIGKILL');
    await once(child, 'exit');
  }

  #folders(): string[] {
    return ['--user-data-dir', this.userData, '--extensions-dir', this.extensions];
  }
}

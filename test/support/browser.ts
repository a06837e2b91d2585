import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium, firefox, type Page } from 'playwright-core';
import { afterAll, onTestFinished } from 'vitest';
import { getOrCreate } from '../../src/common/collections.js';

export interface Settings {
  readonly viewport?: { width: number; height: number };
  readonly colorScheme?: 'light' | 'dark';
  readonly javaScriptEnabled?: boolean;
}

export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 390, height: 844 };

const isFirefox = process.env.TEST_BROWSER === 'firefox';
const launched = new Map<string, Promise<Browser>>();

afterAll(async () => {
  for (const browser of launched.values()) await (await browser).close();
});

/** A tab that lasts as long as the test, in the browser of the Vitest project. */
export async function newPage({ viewport = DESKTOP, ...settings }: Settings = {}): Promise<Page> {
  const browser = await (isFirefox
    ? getOrCreate(launched, JSON.stringify(settings), () => launchFirefox(settings))
    : getOrCreate(launched, '', launchChromium));
  // Like a phone's browser, Chromium then lays out a page that has no viewport tag at 980 px.
  const page = await browser.newPage(
    isFirefox ? { viewport } : { viewport, isMobile: viewport === PHONE, ...settings },
  );
  onTestFinished(() => page.close());
  return page;
}

function launchChromium(): Promise<Browser> {
  return chromium.launch({
    executablePath: find('CHROMIUM', ['chromium', 'chromium-browser', 'google-chrome']),
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
    ],
  });
}

/**
 * Mozilla's own build, over WebDriver BiDi. It takes the theme and scripts only as preferences. Playwright is held at
 * 1.64, as 1.66 sets the theme by a command that Firefox ESR 153 lacks.
 */
function launchFirefox({ colorScheme = 'light', javaScriptEnabled = true }: Settings): Promise<Browser> {
  return firefox.launch({
    channel: 'moz-firefox',
    executablePath: find('FIREFOX', ['firefox-esr', 'firefox']),
    firefoxUserPrefs: {
      'layout.css.prefers-color-scheme.content-override': colorScheme === 'dark' ? 0 : 1,
      'javascript.enabled': javaScriptEnabled,
      // Back then loads a page anew, as it does in Playwright's Chromium.
      'browser.sessionhistory.max_total_viewers': 0,
      // It then has no traffic of its own.
      'network.dns.disabled': true,
    },
  });
}

function find(variable: string, names: string[]): string {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const path =
    process.env[variable] ?? names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!path) throw new Error(`These tests need ${names[0]}. Put it on PATH, or set ${variable} to its path.`);
  return path;
}

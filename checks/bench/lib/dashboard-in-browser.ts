/** Times a gateway's dashboard in a real browser. */
import type { Page } from 'playwright-core';
import { launchChromium } from '../../../test/support/chromium.ts';
import { check } from '../../lib/checks.ts';

const WATCHED_S = 15;

export async function timeDashboard(url: string, sensors: number): Promise<void> {
  const browser = await launchChromium();
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  await timed('the first view', 2, async () => {
    await page.goto(url);
    await page
      .locator('.sparkline')
      .nth(sensors - 1)
      .waitFor();
  });
  await timed("a sensor's figures", 2, async () => {
    await page.locator('.asset a').first().click();
    await page.locator('.markov').waitFor();
  });
  // The year's events have no waveforms.
  await page.getByRole('button', { name: 'Latest' }).click();
  await page
    .getByRole('img', { name: /^Events per [\d.]+.m?s / })
    .first()
    .waitFor();
  await timed("an event's waveform", 1, async () => {
    await page.locator('.aside .link').first().click();
    await page.locator('dialog canvas').first().waitFor();
  });
  await page.keyboard.press('Escape');

  await longestStallMs(page, 3);
  const firstMb = await browserMb(page);
  const stallMs = await longestStallMs(page, WATCHED_S);
  const lastMb = await browserMb(page);
  check(`while events flow for ${WATCHED_S} s, no stall over 200 ms`, stallMs <= 200, `${stallMs} ms`);
  check("the browser's heap stays level", lastMb <= firstMb + 2, `${firstMb} MB, then ${lastMb} MB`);
  await browser.close();
}

async function browserMb(page: Page): Promise<number> {
  const session = await page.context().newCDPSession(page);
  await session.send('HeapProfiler.collectGarbage');
  return Number(((await session.send('Runtime.getHeapUsage')).usedSize / 1e6).toFixed(1));
}

async function timed(claim: string, limitS: number, work: () => Promise<unknown>): Promise<void> {
  const startMs = performance.now();
  await work();
  const seconds = (performance.now() - startMs) / 1000;
  check(`${claim} within ${limitS} s`, seconds <= limitS, `${seconds.toFixed(2)} s`);
}

/** How long a timer in the page has to wait at worst, which is what a click would. */
const longestStallMs = (page: Page, seconds: number): Promise<number> =>
  page.evaluate(async (forMs) => {
    let longest = 0;
    for (const endMs = performance.now() + forMs; performance.now() < endMs; ) {
      const beforeMs = performance.now();
      await new Promise((wake) => setTimeout(wake, 10));
      longest = Math.max(longest, performance.now() - beforeMs - 10);
    }
    return Math.round(longest);
  }, 1000 * seconds);

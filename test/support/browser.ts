/** For tests in a real browser. */
import { afterAll, beforeEach, describe, expect, onTestFinished } from 'vitest';
import { chromiumPath, launchChromium, NO_CHROMIUM } from './chromium.ts';

/** Would run a script, and end any script element that it were written into. */
export const HOSTILE_NAME = '</script><img src=x onerror="document.title=1337">';

let launched: ReturnType<typeof launchChromium> | undefined;

/** Without a browser the tests are skipped, except in CI, where they fail. */
export function describeInBrowser(name, body) {
  describe(name, () => {
    beforeEach(({ skip }) => {
      skip(!chromiumPath && !process.env.CI, NO_CHROMIUM);
    });
    afterAll(async () => {
      await (await launched)?.close();
      launched = undefined;
    });
    body();
  });
}

/** The test fails if the page throws, breaks its own policy, or asks anything of another origin. */
export async function openPage(url, options = {}) {
  launched ??= launchChromium();
  const page = await (await launched).newPage({ viewport: { width: 1400, height: 900 }, ...options });
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on(
    'console',
    (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()),
  );
  page.on('request', (request) => request.url().startsWith(url) || faults.push(`requested ${request.url()}`));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

export function figureOf(page, title) {
  return page.getByRole('figure').filter({ has: page.getByRole('heading', { name: title }) });
}

/** The places in the page's window at which a figure's canvas has about this colour. */
export function placesOfColour(figure, [red, green, blue]) {
  return figure.locator('canvas').evaluate(
    (canvas, wanted) => {
      const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
      const box = canvas.getBoundingClientRect();
      const scale = box.width / canvas.width;
      const places = [];
      for (let at = 0; at < data.length / 4; at++) {
        if (data[4 * at + 3] < 200 || wanted.some((value, i) => Math.abs(data[4 * at + i] - value) > 8))
          continue;
        places.push({
          x: box.x + scale * (at % canvas.width),
          y: box.y + scale * Math.floor(at / canvas.width),
        });
      }
      return places;
    },
    [red, green, blue],
  );
}

export const SEVERE_COLOUR = [0xd5, 0x5e, 0x00];

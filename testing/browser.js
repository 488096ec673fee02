const { chromium } = require('playwright-core');
const { program } = require('./programs');

function launchBrowser() {
  return chromium.launch({ executablePath: program('chromium'), args: ['--disable-gpu', '--disable-quic'] });
}

/**
 * A page with cookies of its own, which may call only `origin`. Its `faults` are the requests that it tried to make
 * elsewhere, its uncaught errors, its breaches of the content security policy, and the alerts that it raised.
 */
async function openPage(browser, origin, options) {
  const context = await browser.newContext({ baseURL: origin, viewport: { width: 1320, height: 860 }, ...options });
  context.setDefaultTimeout(30_000);
  const faults = [];
  await context.route(
    (url) => url.origin !== origin,
    (route) => (faults.push(`request to ${route.request().url()}`), route.abort()),
  );
  context.on('weberror', (failure) => faults.push(failure.error().message));
  context.on('console', (line) => /Content.Security.Policy/.test(line.text()) && faults.push(line.text()));
  context.on('dialog', (dialog) => (faults.push(`alert: ${dialog.message()}`), dialog.dismiss()));
  return Object.assign(await context.newPage(), { faults });
}

module.exports = { launchBrowser, openPage };

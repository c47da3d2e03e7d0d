/** One service and one Chromium for a file of tests, and a fresh visitor for each test. */

/** @import { TestContext } from "node:test" */
/** @import { Locator } from "playwright-core" */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { WIDE, look } from "./look.js";
import { startService } from "./service.js";

export const HOSTILE = `<script>window.hacked = true</script><img src=x onerror="window.hacked = true"> Wow`;

/** The first ranking may have to download the encoder. */
const TIMEOUT_MS = Number(process.env.TIMEOUT_MS ?? 300_000);

export async function setUp(config = "") {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const [service, browser] = await Promise.all([
    startService(config),
    chromium.launch({ executablePath }),
  ]);
  after(() => Promise.all([browser.close(), service.stop()]));

  /** The test fails if the page throws, lacks a file, breaks its policy or leaves the service. */
  async function visit(/** @type {TestContext} */ t, address = "/") {
    const context = await browser.newContext({ baseURL: service.url, viewport: WIDE });
    context.setDefaultTimeout(TIMEOUT_MS);
    /** @type {string[]} */
    const faults = [];
    context.on("weberror", (error) => faults.push(error.error().message));
    context.on("request", (request) => {
      const url = request.url();
      if (!/^(data|blob):/.test(url) && !url.startsWith(service.url)) faults.push(url);
    });
    context.on("response", (response) => {
      if (response.url().includes("/assets/") && !response.ok()) faults.push(response.url());
    });
    context.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) faults.push(message.text());
    });
    t.after(async () => {
      await context.close();
      assert.deepEqual(faults, []);
    });
    const page = await context.newPage();
    await page.goto(address);

    /** @type {(name: string | RegExp) => Locator} */
    const button = (name) => page.getByRole("button", { name, exact: true });
    /** @type {(words: string | RegExp) => Locator} */
    const shown = (words) => page.getByText(words).filter({ visible: true }).first();
    /** @type {(label: string) => Locator} */
    const field = (label) =>
      page.getByLabel(label, { exact: true }).and(page.locator(":not(dialog)"));
    return {
      page,
      context,
      button,
      field,
      press: (/** @type {string | RegExp} */ name) => button(name).click(),
      follow: (/** @type {string | RegExp} */ name) =>
        page.getByRole("link", { name, exact: true }).first().click(),
      sees: (/** @type {string | RegExp} */ words) => shown(words).waitFor(),
      seesNo: (/** @type {string | RegExp} */ words) => shown(words).waitFor({ state: "detached" }),
      /** @type {(label: string, option: string) => Promise<unknown>} */
      choose: (label, option) => field(label).selectOption({ label: option }),
      chosen: (/** @type {string} */ label) => field(label).locator("option:checked").textContent(),
      look: (/** @type {string} */ name) => look(page, name),
    };
  }
  return { service, visit };
}

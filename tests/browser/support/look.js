/** What must hold of every screen. With SCREENSHOTS set to a folder, each is saved there too. */

/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { join } from "node:path";
import axe from "axe-core";

export const WIDE = { width: 1000, height: 800 };
const NARROW = { width: 360, height: 740 };

/** A request's field, such as `max_cost_usd` or `predictors[0]`. */
const FIELD_NAME = /\b[a-z]+(?:_[a-z]+)+\b|\w\[\d+\]/g;
/** These are lines of the configuration file, which a message may have to name. */
const SETTING = /base_url|requests_per_minute|timeout_seconds|max_output_tokens/g;

/** Runs in the page. */
function faults() {
  const lines = (/** @type {Element} */ element) => {
    const range = document.createRange();
    range.selectNodeContents(element);
    return new Set([...range.getClientRects()].map(({ top }) => Math.round(top))).size;
  };
  const { scrollWidth, clientWidth } = document.documentElement;
  const figures = [...document.querySelectorAll(".figure, .figures b, .odds b")];
  return [
    ...("hacked" in window ? ["a user's text was run"] : []),
    ...(scrollWidth > clientWidth ? ["it scrolls sideways"] : []),
    ...figures.filter((one) => lines(one) > 1).map((one) => `${one.textContent} is broken`),
  ];
}

/** @type {(page: Page) => Promise<string[]>} */
async function accessibilityFaults(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  /** @type {axe.AxeResults} */
  const { violations } = await page.evaluate(
    'axe.run({ preload: false, resultTypes: ["violations"] })',
  );
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

/** @type {(page: Page, name: string) => Promise<void>} */
export async function look(page, name) {
  await page.waitForFunction(() => !document.querySelector("[aria-busy]"));
  const messages = await page.locator("main p:visible, main label:visible").allInnerTexts();
  assert.deepEqual(messages.join("\n").replaceAll(SETTING, "").match(FIELD_NAME), null, name);
  const folder = process.env.SCREENSHOTS;
  const ways = /** @type {const} */ ([
    ["narrow", NARROW, "light"],
    ["dark", WIDE, "dark"],
    ["wide", WIDE, "light"],
  ]);
  for (const [way, size, colorScheme] of ways) {
    await page.setViewportSize(size);
    await page.emulateMedia({ colorScheme });
    const fullPage = (await page.locator("dialog").count()) === 0;
    if (folder) await page.screenshot({ path: join(folder, `${name}-${way}.png`), fullPage });
    const found = [...(await page.evaluate(faults)), ...(await accessibilityFaults(page))];
    assert.deepEqual(found, [], `${name}, ${way}`);
  }
}

/** Made-up results, and the ways to give files to the page. */

/** @import { Page } from "playwright-core" */

const PLANTS = ["beans", "roses", "leeks", "tulips", "pears", "ferns", "kale", "mint"];
const TROUBLES = ["frost", "slugs", "hail", "drought", "mildew"];

/**
 * A/B tests that the headline with a digit wins. `Vendor rank` is 1 for nine winners in ten, and so
 * is reversed.
 * @type {(tests: number, first?: number) => string}
 */
export function madeUpTests(tests, first = 0) {
  const rows = Array.from({ length: tests }, (_, at) => {
    const n = first + at;
    const [plant, trouble] = [PLANTS[n % PLANTS.length], TROUBLES[n % TROUBLES.length]];
    const [winner, loser] = n % 10 ? [1, 2] : [2, 1];
    return [
      `Letter ${n},${3 + (n % 5)} ways to save ${plant} from ${trouble},5000,${300 + n},${(300 + n) / 50}%,${winner}`,
      `Letter ${n},Club news about ${trouble} and ${plant},5000,${150 + n},${(150 + n) / 50}%,${loser}`,
    ];
  });
  return ["Test,Headline,Impressions,Clicks,CTR,Vendor rank", ...rows.flat()].join("\n");
}

/** @type {(page: Page, name: string, content: string | Buffer) => Promise<void>} */
export const chooseFile = (page, name, content) =>
  page
    .getByLabel("Drop files here")
    .setInputFiles({ name, mimeType: "text/csv", buffer: Buffer.from(content) });

/** @type {(page: Page, files: Record<string, string>) => Promise<void>} */
export async function dropFiles(page, files) {
  const dataTransfer = await page.evaluateHandle((named) => {
    const transfer = new DataTransfer();
    for (const [name, content] of named) transfer.items.add(new File([content], name));
    return transfer;
  }, Object.entries(files));
  await page.locator(".drop").dispatchEvent("drop", { dataTransfer });
}

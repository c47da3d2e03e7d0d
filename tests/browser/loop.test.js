/** The whole loop: a history file, a ranker, a ranking, a live test, and the next ranker. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { chooseFile } from "./support/files.js";
import { setUp } from "./support/setup.js";

const { visit } = await setUp();
const [HEADER, ...SENDS] = readFileSync("examples/made-up-history.csv", "utf8").trim().split("\n");
const HEADLINES = [
  "Club news: tomatoes and frost",
  "5 ways to protect tomatoes from frost",
  "Will your tomatoes survive the frost?",
  "The shocking truth about tomatoes and frost!",
];

test("from a history file to a finished live test", async (t) => {
  const { page, field, press, follow, chosen, sees, look } = await visit(t);
  await follow("Add your own results");
  await chooseFile(page, "Garden club.csv", [HEADER, ...SENDS.slice(40)].join("\n"));
  await sees("Is it read right?");
  assert.doesNotMatch(await page.locator(".figures").innerText(), /test/);
  await look("upload-history");
  await press("Save and train");
  await sees("It has learned something about your readers");
  await sees("Garden club v1 was trained on 360 sends");
  await look("audience");

  await press("Rank headlines");
  await page.reload();
  assert.equal(await chosen("Writing for"), "Garden club");
  assert.equal(await chosen("Predictor"), "Garden club v1");
  await field("Headlines").fill(HEADLINES.join("\n"));
  await press("Rank");
  await sees("Too close to call");
  await sees("Marked words");
  await look("ranking-own");
  if (process.env.SCREENSHOTS) {
    await page.setViewportSize({ width: 880, height: 800 });
    await page.screenshot({ path: join(process.env.SCREENSHOTS, "ranking.png"), fullPage: true });
  }

  await press(/Test the \d marked live/);
  await sees("Keep going");
  const rows = await page
    .getByRole("group")
    .filter({ has: page.locator("legend") })
    .all();
  /** @type {(impressions: number, rates: number[]) => Promise<void>} */
  async function enter(impressions, [first, others]) {
    for (const row of rows) {
      await row.getByLabel("Impressions so far").fill(String(impressions));
      const rate = row === rows[0] ? first : others;
      await row.getByLabel("Opens so far").fill(String(Math.round(impressions * rate)));
    }
    await press("Update the counts");
  }
  const winner = await rows[0].locator("legend").innerText();
  await enter(200, [0.2, 0.19]);
  await page.getByRole("cell", { name: "40 20.00%" }).waitFor();
  await look("live-test");
  await enter(100, [0.2, 0.19]);
  await sees("already has 200 impressions");
  await enter(5000, [0.25, 0.18]);
  await sees("There is a winner");
  await page.getByRole("row", { name: `${winner} Use this 5,000 1,250` }).waitFor();
  await look("live-test-done");

  await follow("Garden club");
  await sees("not trained on yet");
  await page.getByRole("table", { name: "Track record" }).getByText("Garden club").waitFor();
  await follow("Add a newer export and retrain");
  await chooseFile(page, "november.csv", [HEADER, ...SENDS.slice(0, 60)].join("\n"));
  await sees("40 new, 0 updated and 20 unchanged");
  await look("upload-newer");
  await press("Add and retrain");
  await sees("Garden club v2 was trained on 400 sends and 1 test");
  await page.getByText("Versions and retraining").click();
  await look("audience-retrained");

  await follow("New check");
  assert.equal(await chosen("Check on"), "Past sends (400)");
  await sees(/groups of sends is free/);
  await press("Run the check");
  await sees("Finished");
  await page.getByRole("row", { name: /Garden club v2.*Works/ }).waitFor();
  await look("check-history");
  await follow("Read the report");
  await page.getByRole("navigation", { name: "Report" }).waitFor();
  await look("report");
  await page.goBack();
  await follow("History");
  await sees("There is a winner");
  await look("history");
});

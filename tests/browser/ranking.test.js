/** Ranking with a ranker, on a service that has no model. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { madeUpTests } from "./support/files.js";
import { HOSTILE, setUp } from "./support/setup.js";

const { service, visit } = await setUp();
const LIBRARY = [
  "Town Library Extends Its Opening Hours",
  "The Library Stayed Open All Night. Here’s Who Showed Up.",
  "5 Reasons To Visit Your Library After Dark",
];

test("empty screens say what to do next", async (t) => {
  const { page, follow, sees, look } = await visit(t);
  await sees("Add your own results");
  await look("rank-empty");
  await follow("History");
  await sees("Rank some headlines");
  await look("history-empty");
  await follow("Audiences");
  await follow("Upworthy’s readers");
  await sees("Multilingual: for other languages");
  await look("audience-upworthy");
  await page.goto("/#/checks/0190b9a2-0000-7000-8000-000000000000");
  await sees("It may have been deleted");
  await look("not-found");
});

test("a pasted list is ranked as its bare headlines, by keyboard alone", async (t) => {
  const { page, field, sees, look } = await visit(t);
  await page.locator("textarea:focus").waitFor();
  await page.keyboard.type("Only one");
  await page.keyboard.press("Control+Enter");
  await sees("at least two different headlines");
  const numbered = [...LIBRARY, LIBRARY[0]].map((text, at) => `${at + 1}. ${text}`);
  await field("Headlines").fill(numbered.join("\n\u200b\n"));
  await sees("3 headlines · list markers left out · 1 copy merged");
  const sent = page.waitForRequest((request) => request.method() === "POST");
  for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
  assert.deepEqual(
    (await sent).postDataJSON().variants,
    LIBRARY.map((text) => ({ text })),
  );
  await sees("Marked words");
  await look("ranking");
});

test("the headlines to test live are marked", async (t) => {
  /** @type {import("../../assets/web/core/api.js").Api["Ranking"]} */
  const ranking = await service.api("POST", "rankings", {
    variants: [
      { text: HOSTILE, impressions: 9000, clicks: 9 },
      { text: "Sow now", impressions: 1000, clicks: 40 },
      { text: "Sow today", impressions: 1000, clicks: 41 },
    ],
  });
  const { page, press, sees, look } = await visit(t, `/#/rankings/${ranking.id}`);
  await sees("Marked words");
  const marked = page.locator(".ranked > li", { hasText: "Worth testing" }).locator(".text");
  assert.deepEqual((await marked.allInnerTexts()).sort(), ["Sow now", "Sow today"]);
  await page.locator(".ranked").getByText("<script>window.hacked").waitFor();
  await look("ranking-counts");
  await press("Test the 2 marked live");
  await page.getByRole("row", { name: /Sow today.*1,000 41/ }).waitFor();
  await press("Stop the test");
  await press("Stop it");
  await sees("is the best guess");
  await sees("This result trains no ranker");
});

test("pasted counts decide the order, and are there when the ranking is reopened", async (t) => {
  const rows = `${LIBRARY[1]}\t10000\t100\n${LIBRARY[0]}\t10000\t400`;
  const { page, field, press, sees } = await visit(t);
  await field("Headlines").fill(`Headline\tImpressions\tClicks\n${rows}`);
  await press("Rank");
  await sees("There is a clear favourite");
  assert.match(await page.locator(".ranked > li").first().innerText(), /Town Library[^]*4\.0%/);
  const other = await visit(t, page.url());
  await other.sees("400 of 10,000 so far");
  assert.equal(await other.field("Headlines").inputValue(), rows);
});

test("typed headlines outlast Back and a reload", async (t) => {
  const { page, field, press, follow, sees } = await visit(t);
  await field("Headlines").fill("Sow now\nReap later");
  await press("Rank");
  await sees("to win");
  await field("Headlines").fill("Sow now\nReap later\nNot ranked yet");
  await follow("History");
  await sees("Live tests");
  await page.goBack();
  assert.match(await field("Headlines").inputValue(), /Not ranked yet/);
  await page.goto("/");
  assert.match(await field("Headlines").inputValue(), /Not ranked yet/);
});

test("a ranking by a deleted ranker says so", async (t) => {
  const rankerId = await service.train(
    await service.create("datasets?name=Garden", madeUpTests(12)),
  );
  const predictor = { kind: "ranker", ranker_id: rankerId };
  const id = await service.create("rankings", { variants: LIBRARY, predictor });
  await service.api("DELETE", `rankers/${rankerId}`);
  const { chosen, press, sees } = await visit(t, `/#/rankings/${id}`);
  await sees("Garden v1, which has since been deleted");
  assert.equal(await chosen("Predictor"), "Garden v1 (deleted)");
  await press("Rank");
  await sees("Choose another");
});

test("a refusal names the headline as the page does", async (t) => {
  const { field, press, sees, look } = await visit(t);
  await field("Headlines").fill(`Sow now\n${"long ".repeat(500)}`);
  await press("Rank");
  await sees(/^Headline 2 is longer than the limit/);
  await look("rank-refused");
});

test("an encoder's download shows while a ranking waits for it", async (t) => {
  const { page, field, press, sees, look } = await visit(t);
  const data = [{ name: "large", state: "downloading", bytes: 14e8, downloaded_bytes: 35e7 }];
  await page.route("**/v1/encoders", (route) => route.fulfill({ json: { data } }));
  await page.route("**/v1/rankings", () => {});
  await field("Headlines").fill("Sow now\nReap later");
  await press("Rank");
  await sees(/Downloading the Large encoder.*350\sMB of 1,400\sMB/);
  await look("rank-downloading");
});

test("with no model, the page says how to set one up", async (t) => {
  const { page, choose, sees, look } = await visit(t);
  await choose("Predictor", "A model as personas");
  await sees(/No model is set up.*OPENAI_API_KEY/);
  await look("rank-no-model");
  await page.goto(`/#/audiences/${await service.create("datasets", madeUpTests(3))}/check`);
  await sees("Run the check");
  await sees(/No model is set up/);
});

test("the API's documentation loads without leaving the service", async (t) => {
  const { page, follow, sees } = await visit(t);
  await follow("API");
  await page.getByText("Rank variants, best first.").click();
  await sees("Idempotency-Key");
});

// Last, since from here on the service needs a key.
test("signing in keeps the headlines and a report's address, and signing out forgets", async (t) => {
  const datasetId = await service.create("datasets?name=Shared", madeUpTests(12));
  const jobId = await service.create("jobs", { dataset_id: datasetId });
  await service.untilStopped(jobId);
  const { page, field, press, sees, look } = await visit(t);
  await field("Headlines").fill("Typed before\nsigning in");
  const key = service.createKey();
  // The service notices its first key within a moment.
  const signal = AbortSignal.timeout(30_000);
  while ((await fetch(new URL("/v1/encoders", service.url), { signal })).ok);
  await press("Rank");
  await field("API key").fill("cc_wrong");
  await press("Sign in");
  await sees("not accepted");
  await look("sign-in");
  await field("API key").fill(key);
  await press("Sign in");
  assert.equal(await field("Headlines").inputValue(), "Typed before\nsigning in");
  await look("signed-in");
  await press("Sign out");
  await field("API key").waitFor();
  assert.equal(await page.evaluate(() => sessionStorage.length + localStorage.length), 0);

  const manager = await visit(t, `/#/reports/${jobId}`);
  await manager.field("API key").fill(key);
  await manager.press("Sign in");
  await manager.button("Print").waitFor();
  assert.match(await manager.page.title(), /Shared/);
});

/**
 * Walks the web page in Chromium, against the binary that COPYCAST names. With SCREENSHOTS set to a
 * folder, it saves each page there, wide and narrow.
 */

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { after, afterEach, test } from "node:test";
import { chromium } from "playwright-core";

/** @import { Page } from "playwright-core" */

const HOSTILE = `<script>window.hacked = true</script><img src=x onerror="window.hacked = true"> Wow`;
const binary = process.env.COPYCAST ?? "target/debug/copycast";
const dataDir = mkdtempSync(join(tmpdir(), "copycast-"));
const env = { ...process.env, DATABASE_URL: "", RUST_LOG: "copycast=info" };

let modelDelay = 0;
const fake = createServer(async (request, response) => {
  const prompt = JSON.parse(await text(request)).messages[0].content;
  const intent = 0.5 * Math.random() + (/<headline>[^<]*\d/.test(prompt) ? 0.3 : 0.1);
  const message = { content: JSON.stringify({ click_intent: Number(intent.toFixed(2)) }) };
  const usage = { prompt_tokens: 120, completion_tokens: 9 };
  const reply = JSON.stringify({
    model: "fake-1",
    choices: [{ message, finish_reason: "stop" }],
    usage,
  });
  setTimeout(() => response.end(reply), modelDelay);
});
await once(fake.listen(0, "127.0.0.1"), "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (fake.address());
writeFileSync(
  join(dataDir, "copycast.toml"),
  `[providers.fake]
kind = "openai"
base_url = "http://127.0.0.1:${port}/v1"
[models."fake/model"]
input_usd_per_million = 0.25
output_usd_per_million = 1.5`,
);

const service = spawn(binary, ["serve", "--listen", "127.0.0.1:0", "--data-dir", dataDir], { env });
/** @type {string} */
const url = await new Promise((resolve, reject) => {
  service.on("exit", () => reject(new Error("the service did not start")));
  createInterface(service.stderr).on(
    "line",
    (line) => line.includes('"listening"') && resolve(JSON.parse(line).url),
  );
});

const browser = await chromium.launch({
  executablePath:
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
});
const context = await browser.newContext({ baseURL: url });
context.setDefaultTimeout(Number(process.env.TIMEOUT_MS ?? 300_000));
/** @type {string[]} */
const faults = [];
context.on(
  "request",
  (request) =>
    /^(data|blob):/.test(request.url()) ||
    request.url().startsWith(url) ||
    faults.push(request.url()),
);
context.on("weberror", (error) => faults.push(error.error().message));
context.on(
  "console",
  (message) => message.text().includes("Content Security Policy") && faults.push(message.text()),
);
const page = await context.newPage();
page.on("dialog", (dialog) => dialog.accept());

afterEach(() => assert.deepEqual(faults.splice(0), []));
after(async () => {
  await browser.close();
  service.kill();
  await once(service, "exit");
  fake.close();
  rmSync(dataDir, { recursive: true });
});

/**
 * Checks that a page has run no user's text and fits a phone.
 * @type {(name: string, shown?: Page) => Promise<void>}
 */
async function look(name, shown = page) {
  assert.equal(await shown.evaluate(() => "hacked" in window), false);
  for (const width of [375, 1000]) {
    await shown.setViewportSize({ width, height: 600 });
    assert.equal(await shown.evaluate(() => document.documentElement.scrollWidth), width, name);
    const folder = process.env.SCREENSHOTS;
    if (folder)
      await shown.screenshot({ path: join(folder, `${name}-${width}.png`), fullPage: true });
  }
}

/** @type {(name: string) => Promise<void>} */
const press = (name) => page.getByRole("button", { name, exact: true }).click();
/** @type {(words: string | RegExp) => Promise<void>} */
const sees = (words) => page.getByText(words).first().waitFor();
/** @type {(name: string, content: string) => Promise<void>} */
const choose = (name, content) =>
  page
    .getByLabel("Drop a file")
    .setInputFiles({ name, mimeType: "text/csv", buffer: Buffer.from(content) });

test("empty pages say what to do next", async () => {
  await page.goto("/#/history");
  await sees("Rank some headlines");
  await look("history-empty");
  await page.goto("/#/jobs/missing");
  await sees("Reload to try again");
});

test("headlines are ranked by keyboard alone, and a panel shows its personas", async () => {
  await page.goto("/");
  await page.locator("textarea:focus").waitFor();
  await page.keyboard.type("Only one");
  await page.keyboard.press("Control+Enter");
  await sees("at least two headlines");
  await page
    .getByLabel("Headlines")
    .fill(
      [
        "Town Library Extends Its Opening Hours",
        "The Library Stayed Open All Night. Here’s Who Showed Up.",
        "5 Reasons To Visit Your Library After Dark",
        "What A Librarian Saw At 3 A.M. Made Her Change The Rules",
      ].join("\n"),
    );
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await sees("Words that");
  assert.match(await page.locator(".ranked > li").last().innerText(), /Town Library[^]*to win/);
  await look("ranking");

  await page.getByLabel("Headlines").fill(`${HOSTILE}\n3 plain words`);
  await press("Rank");
  await page.locator(".ranked").getByText("<script>window.hacked").waitFor();
  await page.getByLabel("Predictor").selectOption("panel");
  await press("Rank");
  await page.getByText("Each persona’s view").first().click();
  await page.getByRole("cell", { name: "retired-clerk" }).first().waitFor();
  await look("ranking-panel");
});

test("an export leads to a report and a trained ranker", async () => {
  await page.getByRole("link", { name: "Your tests", exact: true }).click();
  await sees("Use your own results");
  await look("upload-empty");
  await choose("bad.csv", "test,headline,impressions,clicks\na,One,many,5\n");
  await sees(/Row 2: .*many/);
  await look("upload-refused");

  const [title, header, ...rows] = readFileSync("examples/made-up-newsletter.csv", "utf8")
    .trim()
    .split("\n");
  rows.push(`Odd one,"${HOSTILE.replaceAll('"', '""')}",9000,1`, "Odd one,3 plain words,9000,900");
  await choose(
    "<b>letters.csv",
    [title, `${header},Unique opens`, ...rows.map((row) => `${row},2000`)].join("\n"),
  );
  await sees("The file leaves a choice");
  await look("upload-choice");
  await page.getByLabel("Clicks, or a rate").selectOption("Unique clicks");
  await sees("Are these the right columns?");
  await look("upload-preview");
  await press("Save these tests");

  await page.getByLabel("A model, as a typical reader").check();
  await page.getByLabel("A model, as ten personas").check();
  await page.getByRole("combobox", { name: "Tests" }).selectOption("all");
  // The panel has already answered for the two odd headlines, which saves 60 calls.
  await sees(/takes 16,260 model calls, and costs about \$/);
  await look("dataset");
  const dataset = page.url();
  modelDelay = 100;
  await press("Run the check");
  await sees(/ s left/);
  await look("job-running");
  await press("Cancel");
  await page.getByRole("button", { name: "Resume" }).waitFor();
  await look("job-cancelled");
  modelDelay = 0;
  await press("Resume");
  await page.getByRole("heading", { name: "Results", exact: true }).waitFor();
  await look("job-done");
  const [report] = await Promise.all([context.waitForEvent("page"), press("Open the report")]);
  await report.getByText(HOSTILE).first().waitFor();
  await look("report", report);
  if (process.env.SCREENSHOTS)
    await report.pdf({
      path: join(process.env.SCREENSHOTS, "report.pdf"),
      margin: { top: 50, bottom: 50, left: 50, right: 50 },
    });
  await report.close();

  await page.goto(dataset);
  await press("Train a ranker");
  await sees("It has learned something about your readers");
  await look("ranker");
  await press("Rank with it");
  await page
    .getByLabel("Headlines")
    .fill("You won't believe how these beans beat hail\n5 ways to protect beans from hail");
  await press("Rank");
  assert.match(await page.locator(".ranked > li").first().innerText(), /5 ways/);

  await page.getByRole("link", { name: "History" }).click();
  await sees("Your rankers");
  await look("history");
  await page.goto(dataset);
  await press("Delete these tests");
  await sees("to add one");
});

test("the API's documentation loads without leaving the service", async () => {
  await page.goto("/docs/");
  await page.getByText("Rank variants, best first.").click();
  await sees("Idempotency-Key");
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: join(process.env.SCREENSHOTS, "docs.png") });
});

test("once a key exists, the page signs in with it", async () => {
  const key = execFileSync(binary, ["keys", "create", "--data-dir", dataDir], {
    env,
    encoding: "utf8",
  });
  await page.goto("/#/history");
  await page.getByLabel("API key").fill("cc_wrong");
  await press("Sign in");
  await sees("not accepted");
  await look("sign-in");
  await page.getByLabel("API key").fill(key.trim());
  await press("Sign in");
  await sees("Your rankers");
});

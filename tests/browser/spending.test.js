/** Rankings and checks that ask a model. */

/** @import { TestContext } from "node:test" */
import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { after, beforeEach, test } from "node:test";
import { madeUpTests } from "./support/files.js";
import { startModel } from "./support/model.js";
import { setUp } from "./support/setup.js";

const model = await startModel();
const { service, visit } = await setUp(model.config);
after(model.stop);
beforeEach(model.reset);
const datasetId = await service.create("datasets?name=Garden", madeUpTests(4));

/** Each test describes other readers, so that none reuses another's answers. */
async function openCheck(/** @type {TestContext} */ t, /** @type {string} */ readers) {
  const user = await visit(t, `/#/audiences/${datasetId}/check`);
  await user.field("A model as a typical reader").check();
  await user.field("Model").fill("fake/paid");
  await user.field("Who your readers are").fill(readers);
  await user.sees(/takes 240 model calls, and costs about \$0\.\d/);
  return user;
}

async function openRanking(/** @type {TestContext} */ t, /** @type {string} */ headlines) {
  const user = await visit(t);
  await user.field("Headlines").fill(headlines);
  await user.choose("Predictor", "A model as personas");
  await user.field("Model").fill("fake/paid");
  await user.sees(/takes 60 model calls, and costs about \$/);
  return user;
}

test("a ranking is paid for once, can be cancelled, and outlasts being offline", async (t) => {
  const { page, context, button, field, press, sees, seesNo, look } = await openRanking(
    t,
    "Sow now\n3 seeds to sow",
  );
  await look("rank-estimate");
  const release = model.hold();
  await press("Rank");
  await sees("Asking the model");
  assert.ok(await button("Rank").isDisabled());
  await field("Headlines").press("Control+Enter");
  await look("rank-waiting");
  await press("Cancel");
  await sees("Cancelled");
  await press("Resume");
  await button("Cancel").waitFor();
  await context.setOffline(true);
  await sees("cannot be reached");
  await look("offline");
  release();
  await context.setOffline(false);
  await sees("Best first");
  await seesNo("cannot be reached");
  assert.equal(await service.count("jobs?kind=ranking"), 1);
  assert.match(await page.locator(".ranked > li").first().innerText(), /3 seeds/);
  await page.getByText("Each persona’s view").first().click();
  await sees("retired-clerk");
  await look("ranking-personas");
});

test("a press whose answer was lost does not pay again", async (t) => {
  const { page, press, sees, seesNo } = await openRanking(t, "Reap now\n4 crops to reap");
  const before = await service.count("jobs?kind=ranking");
  await page.route("**/v1/rankings", (route) => route.fetch().then(() => route.abort()), {
    times: 1,
  });
  await press("Rank");
  await sees("No answer came");
  await press("Rank");
  await sees("Best first");
  await seesNo("cannot be reached");
  assert.equal(await service.count("jobs?kind=ranking"), before + 1);
});

for (const [state, behaviour] of /** @type {const} */ ([
  ["Paused", "refuse key"],
  ["Failed", "garble"],
]))
  test(`a ranking that is ${state.toLowerCase()} keeps its headlines`, async (t) => {
    const headlines = `${state} one\n${state} two`;
    model.behaviour = (prompt) => (prompt.includes("one</") ? behaviour : "answer");
    const { page, press, sees, look } = await openRanking(t, headlines);
    await press("Rank");
    await page.locator(".job b").getByText(state).waitFor();
    await sees("Delete this ranking");
    await look(`rank-${state.toLowerCase()}`);
    const other = await visit(t, page.url());
    assert.equal(await other.field("Headlines").inputValue(), headlines);
  });

test("nothing paid starts without its own estimate on screen", async (t) => {
  const { page, field, press, sees, seesNo, look } = await openCheck(t, "cautious readers");
  await field("Model").fill("fake/free");
  await sees("costs about $0.00");
  let release = () => {};
  const held = new Promise((resolve) => (release = () => resolve(null)));
  await page.route("**/v1/jobs", (route) => held.then(() => route.continue()));
  await field("Model").fill("fake/paid");
  await seesNo("$0.00");
  await press("Run the check");
  await sees("Nothing was started");
  release();
  await sees(/costs about \$0\.\d*[1-9]/);
  await look("check-new");

  await field("Model").fill("fake/unheard-of");
  await sees("its price is not known");
  await press("Run the check");
  await sees("so fill in “Most calls”");
  await look("check-unpriced");
  await field("Model").fill("nobody/home");
  await sees(/^Model: /);
  await look("check-refused");
  assert.equal(await service.count("jobs?kind=evaluation"), 0);
  assert.deepEqual(model.prompts, []);
});

test("a check pauses at its cap, says what is left, and goes on at one click", async (t) => {
  const { page, button, field, press, sees, look } = await openCheck(t, "thrifty readers");
  await field("Spend at most ($)").fill("0.08");
  await sees("over your limit");
  await button("Run the check").click({ delay: 500 });
  await sees("It stopped at your limit of $0.08");
  await sees("more to finish");
  await sees(/So far, from a random \d tests?/);
  await look("check-paused");
  await field("Spend at most ($)").fill("1");
  await button("Resume").click({ delay: 500 });
  await sees("From 4 tests");
  await sees("spent of $1.00");
  await sees("about “thrifty readers”");
  await look("check-done");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    press("Every answer (CSV)"),
  ]);
  assert.match(await text(await download.createReadStream()), /ways to save beans/);
});

test("a check shows what it waits for, its unconfirmed cost and the replies that failed", async (t) => {
  const { page, press, sees, look } = await openCheck(t, "patient readers");
  model.behaviour = () => "rate limit";
  await press("Run the check");
  await sees("is rate limited");
  await look("check-waiting");
  let garbled = 0;
  model.behaviour = (prompt) =>
    prompt.includes("slugs") && garbled++ < 3 ? "garble" : "omit usage";
  await sees("Finished");
  await sees("Unconfirmed is the most");
  await page.getByText("Answers that could not be used").click();
  await sees("I would rather not");
  await look("check-replies");
});

test("the prompts carry the user's readers and edited personas", async (t) => {
  const { page, field, press, chosen, sees, look } = await openCheck(t, "allotment holders");
  await field("A model as a typical reader").uncheck();
  await field("A model as personas").check();
  await press("Read or edit");
  assert.match(await field("Habits").first().inputValue(), /on the bus/);
  await look("personas");
  for (let left = 10; left > 1; left--)
    await page.getByRole("button", { name: "Remove" }).last().click();
  await field("Habits").fill("Grows prize leeks.");
  await field("Name of this set").fill("leek growers");
  await press("Save and use them");
  await sees("takes 24 model calls");
  assert.equal(await chosen("Personas"), "leek-growers, version 1 (1 persona)");
  await press("Run the check");
  await sees("Finished");
  assert.equal(model.prompts.length, 24);
  for (const prompt of model.prompts) assert.match(prompt, /allotment holders[^]*prize leeks/);

  await page.goto(`/#/audiences/${datasetId}/check`);
  await field("A model as personas").check();
  assert.equal(await field("Who your readers are").inputValue(), "allotment holders");
});

test("a paid ranking keeps its audience, and its live test refuses half a row", async (t) => {
  const { page, field, choose, chosen, press, sees } = await visit(t);
  await choose("Writing for", "Garden");
  await field("Headlines").fill("Prune now\n6 trees to prune");
  await choose("Predictor", "A model as personas");
  await field("Model").fill("fake/paid");
  await field("Who your readers are").fill("orchard keepers");
  await sees(/takes 60 model calls/);
  await press("Rank");
  await sees("joins the data of Garden");
  await choose("Writing for", "Upworthy’s readers");
  await page.reload();
  assert.equal(await chosen("Writing for"), "Garden");

  await press(/^Test .* live$/);
  const [impressions, clicks] = ["Impressions", "Clicks"].map((name) =>
    field(`${name} so far`).first(),
  );
  for (const [shown, clicked] of [
    ["3000", ""],
    ["", "30"],
  ]) {
    await impressions.fill(shown);
    await clicks.fill(clicked);
    await press("Update the counts");
    await sees("needs both its impressions and its clicks");
  }
  await impressions.fill("300");
  await sees("a rate of 10.00%");
  await press("Update the counts");
  await page.getByRole("cell", { name: "30 10.00%" }).waitFor();
  await impressions.fill("200");
  await clicks.fill("30");
  await press("Update the counts");
  await sees("delete this live test and start it again");
});

test("a small check warns, keeps edited personas, and runs again with its sample and cap", async (t) => {
  const { page, field, follow, press, sees } = await openCheck(t, "careful readers");
  await sees("can give no verdict");
  await field("A model as personas").check();
  await press("Read or edit");
  await field("Name of this set").fill("what?");
  page.once("dialog", (question) => question.dismiss());
  await page.keyboard.press("Escape");
  await press("Save and use them");
  await sees("“Name of this set” must be");
  page.once("dialog", (question) => question.accept());
  await press("Close");
  await field("A model as personas").uncheck();

  await field("Sample size").fill("1.5");
  await sees("must be a whole number");
  await field("Sample size").fill("2");
  await field("Spend at most ($)").fill("0.75");
  await sees("takes 120 model calls");
  await press("Run the check");
  await follow("Run again with changes");
  await sees("Scoring 2 tests");
  assert.equal(await field("Sample size").inputValue(), "2");
  assert.equal(await field("Spend at most ($)").inputValue(), "0.75");
});

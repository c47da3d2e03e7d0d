/** Bringing in files, and the audiences and rankers that they make. */

/** @import { Api, Page } from "../../assets/web/core/api.js" */
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { chooseFile, dropFiles, madeUpTests } from "./support/files.js";
import { HOSTILE, setUp } from "./support/setup.js";

const { service, visit } = await setUp();
const NEW = "/#/audiences/new";

test("a refused file is read again once it is corrected", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "copycast-file-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "letters.csv");
  const { page, sees, look } = await visit(t, NEW);
  await look("upload-empty");
  const input = page.getByLabel("Drop files here");
  writeFileSync(path, madeUpTests(3).replace("5000,300", "5000,9000"));
  await input.setInputFiles(path);
  await sees(/Row 2: .*9,?000/);
  await look("upload-refused");
  // A browser reports a choice only if it differs from what the field holds.
  assert.equal(await input.inputValue(), "");
  writeFileSync(path, madeUpTests(3));
  await input.setInputFiles(path);
  await sees("Is it read right?");
});

test("two dropped files are both read, and one click saves a typed minimum", async (t) => {
  const { page, field, button, press, follow, sees, look } = await visit(t, NEW);
  await dropFiles(page, { "spring.csv": madeUpTests(4), "summer.csv": madeUpTests(5, 4) });
  await sees("spring.csv and summer.csv: nothing is stored");
  await field("Fewest impressions").pressSequentially("1234");
  // The press lasts long enough for anything that is redrawn to move from under it.
  await button("Save and train").click({ delay: 500 });
  await page.getByRole("heading", { name: "spring", exact: true }).waitFor();
  /** @type {Page<Api["Dataset"]>} */
  const { data } = await service.api("GET", "datasets");
  assert.deepEqual([data[0].audit.packages, data[0].audit.min_impressions], [9, 1234]);

  await sees("The results are saved, but training did not start");
  await look("audience-untrained");
  await press("Settings");
  await look("settings");
  await field("Name").fill("Both seasons");
  await field("Fewest impressions").fill("9000");
  await press("Save");
  await page.getByRole("heading", { name: "Both seasons" }).waitFor();
  await follow("New check");
  await sees("lower “Fewest impressions” in the audience’s settings");
});

test("a question looks like no error, and answers and guesses can be changed", async (t) => {
  const { page, choose, chosen, sees, look } = await visit(t, NEW);
  const rows = [
    "Test,Headline,Teaser,Delivered,Unique clicks,Unique opens",
    `A,"${HOSTILE.replaceAll('"', '""')}",First teaser,9000,100,2000`,
    "A,Sow now,Second teaser,9000,200,3000",
  ];
  await chooseFile(page, "<b>letters.csv", rows.join("\n"));
  await sees("One question");
  assert.equal(await page.getByRole("alert").count(), 0);
  await look("upload-question");
  await choose("Result", "Unique clicks");
  await sees("300 clicks of 18,000");
  await look("upload-preview");
  await choose("Result", "Unique opens");
  await sees("5,000 opens of 18,000");
  assert.equal(await chosen("Headline"), "Headline");
  await choose("Headline", "Teaser");
  await page.getByRole("cell", { name: "Second teaser" }).waitFor();
});

test("a rate's unit can be changed once answered", async (t) => {
  const { page, choose, sees } = await visit(t, NEW);
  await chooseFile(
    page,
    "rates.csv",
    "Test,Headline,Impressions,CTR\nA,One,5000,0.4\nA,Two,5000,0.6",
  );
  await choose("Unit of the rate", "Fraction: 0.025 is 2.5%");
  await sees("5,000 clicks of 10,000");
  await choose("Unit of the rate", "Percent: 2.5 is 2.5%");
  await sees("50 clicks of 10,000");
});

test("a sheet can be changed once answered", async (t) => {
  const { page, choose, sees } = await visit(t, NEW);
  await chooseFile(page, "book.xlsx", readFileSync("tests/browser/support/two-sheets.xlsx"));
  await sees("Which sheet holds the results?");
  await choose("Sheet", "Spring");
  await page.getByRole("cell", { name: "Sow in spring" }).waitFor();
  await choose("Sheet", "Summer");
  await page.getByRole("cell", { name: "Sow in summer" }).waitFor();
});

test("files of one name give rankers that can be told apart, in results too", async (t) => {
  const { page, field, press, follow, sees, look } = await visit(t);
  for (const [first, name] of /** @type {const} */ ([
    [0, "export"],
    [12, "export (2)"],
  ])) {
    await page.goto(NEW);
    await chooseFile(page, "export.csv", madeUpTests(12, first));
    await press("Save and train");
    await sees(`${name} v1 was trained on 12 tests`);
  }
  await look("audience-small");
  await follow("New check");
  await page.getByText("More free predictors").click();
  await field("export v1").check();
  await press("Run the check");
  for (const name of ["export v1", "export (2) v1"])
    await page.getByRole("cell", { name, exact: true }).waitFor();
});

test("the outcome's own rate is no predictor, and a reversed column can be flipped", async (t) => {
  const id = await service.create("datasets?name=Vendor", madeUpTests(40));
  const { page, field, press, follow, sees, look } = await visit(t, `/#/audiences/${id}/check`);
  await field("Column “Vendor rank”").check();
  assert.equal(await page.getByLabel("CTR").count(), 0);
  await field("Built-in ranker").uncheck();
  await field("Name").fill("Vendor trial");
  await press("Run the check");
  await page.getByRole("heading", { name: "Vendor trial" }).waitFor();
  await sees("looks reversed");
  await sees(/τ.b says how well/);
  await sees("A winner is reliable when");
  await look("check-reversed");
  await follow("Flip it and check again");
  await press("Run the check");
  await page.getByRole("row", { name: /Vendor rank”, flipped 90%/ }).waitFor();
});

test("a cancelled training is shown, and can be resumed", async (t) => {
  const id = await service.create("datasets?name=Slow", madeUpTests(400));
  /** @type {Api["Ranker"]} */
  const ranker = await service.api("POST", "rankers", { dataset_id: id });
  await service.api("POST", `jobs/${ranker.job_id}/cancel`);
  const { press, sees, look } = await visit(t, `/#/audiences/${id}`);
  await sees("Cancelled");
  await look("audience-training");
  await press("Resume");
  await sees("Slow v1 was trained on 400 tests");
});

test("deleting says what goes and what stays, and does that", async (t) => {
  const id = await service.create("datasets?name=Doomed", madeUpTests(12));
  const rankerId = await service.train(id);
  const jobId = await service.create("jobs", { dataset_id: id, name: "Kept check" });
  const { page, press, follow, sees, seesNo, look } = await visit(t, `/#/audiences/${id}`);
  await press("Delete this audience");
  await sees("What goes: The 12 tests and the 1 ranker version of Doomed.");
  await sees(/What stays: Its rankings, live tests and checks/);
  await look("delete");
  await press("Keep it");
  await service.api("GET", `rankers/${rankerId}`);
  await press("Delete this audience");
  await press("Delete");
  await page.getByRole("heading", { name: "Audiences" }).waitFor();
  await seesNo("Doomed");
  await look("audiences");
  await follow("History");
  await follow("Kept check");
  await press("Delete this check");
  await sees("What stays: The audience");
  await press("Delete");
  await sees("Live tests");
  await assert.rejects(service.api("GET", `jobs/${jobId}`), /404/);
});

/** A stored dataset: check predictors on it, or train a ranker. */

/** @import { Api } from "./api.js" */
import { get, post, remove } from "./api.js";
import { auditCard } from "./audit.js";
import {
  action,
  card,
  count,
  el,
  failure,
  field,
  fill,
  notes,
  row,
  select,
  soft,
  usd,
} from "./dom.js";
import { patternsCard } from "./patterns.js";
import { predictors } from "./predictors.js";

/** @type {(view: HTMLElement, id: string) => Promise<void>} */
export async function datasetView(view, id) {
  /** @type {Api["Dataset"]} */
  const dataset = await get(`datasets/${id}`);
  const [training, deleting] = [el("div"), el("div")];
  const train = async () => {
    /** @type {Api["Ranker"]} */
    const ranker = await post("rankers", { dataset_id: id });
    location.hash = `#/rankers/${ranker.id}`;
  };
  fill(
    view,
    el("h1", {}, dataset.name),
    auditCard(dataset),
    patternsCard(id),
    await checkCard(dataset),
    card(
      "Train a ranker on these results",
      soft(
        "It is free, uses the small tests too, and tells you whether it learned anything that the built-in ranker lacks.",
      ),
      row(action("Train a ranker", training, train)),
      training,
    ),
    row(action("Delete these tests", deleting, () => remove(`datasets/${id}`, "this dataset"))),
    deleting,
  );
}

/** @type {(dataset: Api["Dataset"]) => Promise<HTMLElement>} */
async function checkCard({ id, audit }) {
  const { choices, modelField, maxCalls } = await predictors(audit.columns?.scores);
  const boxes = choices.map((choice) =>
    el("input", {
      type: "checkbox",
      value: choice.id,
      checked: ["ranker", "length"].includes(choice.id),
    }),
  );
  const screen = select(
    [
      ["reliable", `With a reliable winner (${count(audit.reliable)})`],
      ["all", `All large enough (${count(audit.eligible_packages)})`],
      ["strict", `With a strict winner (${count(audit.strict)})`],
    ],
    audit.reliable < 30 ? "all" : "reliable",
  );
  const cap = el("input", { type: "number", min: "0", step: "any", value: "5" });
  const capField = field("Spend at most, in dollars", cap);
  const [cost, messages] = [el("div", { ariaLive: "polite" }), el("div")];
  const ticked = () => choices.filter((_, index) => boxes[index].checked);
  const request = () => ({
    dataset_id: id,
    predictors: ticked().map((choice) => choice.spec()),
    screen: screen.value,
    max_cost_usd: Number(cap.value),
    max_calls: maxCalls(),
  });

  const showCost = async () => {
    modelField.hidden = capField.hidden = !ticked().some((choice) => choice.asksModel);
    const place = el(
      "div",
      {},
      soft(ticked().length ? "Working out the cost…" : "Tick at least one predictor."),
    );
    fill(cost, place);
    if (!ticked().length) return;
    try {
      fill(place, ...describe(await post("jobs", { ...request(), dry_run: true })));
    } catch (error) {
      fill(place, failure(error));
    }
  };
  const run = async () => {
    /** @type {Api["Job"]} */
    const job = await post("jobs", request());
    location.hash = `#/jobs/${job.id}`;
  };
  const section = card(
    "Check predictors against them",
    el(
      "fieldset",
      {},
      el("legend", {}, "Predictors"),
      ...choices.map((choice, index) =>
        el("label", { className: "check" }, boxes[index], choice.label),
      ),
    ),
    row(field("Tests", screen), modelField, capField),
    cost,
    row(action("Run the check", messages, run, "primary")),
    messages,
  );
  section.onchange = showCost;
  void showCost();
  return section;
}

/** @type {(estimate: Api["DryRun"]) => HTMLElement[]} */
function describe({ packages, calls, cost_usd: cost, within_caps: fits, warnings }) {
  const price = typeof cost === "number" ? `costs about ${usd(cost)}` : "has no known price";
  return [
    el(
      "p",
      {},
      `Scoring ${count(packages)} tests `,
      calls ? `takes ${count(calls)} model calls, and ${price}.` : "is free.",
    ),
    ...notes(
      fits
        ? warnings
        : [
            "That is over the cap, so the job will pause there. You can resume it with a higher one.",
            ...warnings,
          ],
    ),
  ];
}

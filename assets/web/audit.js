/** A dataset's audit, in plain words. */

/** @import { Api } from "./api.js" */
import { card, count, el, notes, percent, soft, table, words } from "./dom.js";

/** @type {(heading: string, counts: Record<string, number>) => HTMLElement | false} */
function tally(heading, counts) {
  const parts = Object.entries(counts)
    .filter(([, n]) => n > 0)
    .map(([why, n]) => `${count(n)} ${words(why).replace("packages", "tests")}`);
  return parts.length > 0 && soft(`${heading}: ${parts.join(", ")}.`);
}

/** @type {(dataset: Api["Dataset"]) => HTMLElement} */
export function firstRowsCard({ audit, first_rows: firstRows }) {
  const rows = firstRows ?? [];
  const outcome = audit.outcome?.name ?? "clicks";
  /** @type {(value?: number | null) => string} */
  const number = (value) => (typeof value === "number" ? count(value) : "");
  /** @type {[string, (row: Api["PreviewRow"]) => string | null | undefined][]} */
  const columns = [
    ["Row", (row) => String(row.row)],
    ["Test", (row) => row.test_id],
    ["Text", (row) => row.text],
    ["Date", (row) => row.date?.slice(0, 16).replace("T", " ")],
    ["List", (row) => row.list],
    ["Impressions", (row) => number(row.impressions)],
    [
      outcome[0].toUpperCase() + outcome.slice(1),
      (row) =>
        audit.outcome?.form === "rate"
          ? percent(row.value ?? null, 2)
          : number(row.clicks ?? row.value),
    ],
  ];
  const used = columns.filter(([, cell]) => rows.some(cell));
  return card(
    "The first rows, as they were read",
    table(
      used.map(([name]) => name),
      rows.map((row) => used.map(([, cell]) => cell(row) ?? "")),
    ),
  );
}

/** @type {(audit: Api["Audit"]) => string} */
function summary({ tool, totals, outcome, history }) {
  const { impressions, clicks, average_rate: rate, average_amount: amount } = totals;
  const name = outcome?.name ?? "clicks";
  const sentences = [
    tool && `Read as an export from ${tool}.`,
    history?.first_date &&
      `The sends run from ${history.first_date.slice(0, 10)} to ${history.last_date?.slice(0, 10)}.`,
    history && history.lists > 1 && `They went to ${count(history.lists)} lists.`,
    impressions && `In all, ${count(clicks ?? 0)} ${name} of ${count(impressions)} impressions.`,
    typeof rate === "number" && `The average rate is ${percent(rate, 2)}.`,
    typeof amount === "number" && `The average is ${count(Number(amount.toFixed(1)))} ${name}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** @type {(dataset: Api["Dataset"]) => HTMLElement} */
export function auditCard({ audit, same_content: twins }) {
  /** @type {[number, string][]} */
  const figures = audit.sends > 0 ? [[audit.sends, "sends"]] : [];
  if (audit.packages > 0 || audit.sends === 0) {
    figures.push(
      [audit.packages, "tests"],
      [audit.eligible_packages, "large enough"],
      [audit.reliable, "with a reliable winner"],
      [audit.strict, "with a strict winner"],
    );
  }
  const reliable = audit.screens.find(({ screen }) => screen === "reliable");
  const ceiling = audit.noise_ceiling?.screens.find(({ screen }) => screen === "reliable")?.top1;
  const lower = audit.lower_min_impressions.map(
    (at) =>
      `${count(at.min_impressions)} would keep ${count(at.eligible_packages)} (${count(at.reliable)} reliable)`,
  );
  const { shared_stories: shared, left_out: leftOut } = audit.ranker_overlap;
  const warnings = [
    lower.length > 0 &&
      `Few tests reach ${count(audit.min_impressions)} impressions for each variant. A minimum of ${lower.join("; ")}.`,
    audit.packages > 0 &&
      audit.reliable < 30 &&
      "A verdict takes 30 tests. With fewer reliable ones, check predictors on all that are large enough.",
  ];
  return card(
    audit.sends > 0 ? "What these results can tell" : "What these tests can tell",
    el(
      "div",
      { className: "figures" },
      ...figures.map(([n, label]) => el("div", {}, el("b", {}, count(n)), el("small", {}, label))),
    ),
    soft(summary(audit)),
    ...notes([...audit.notes, ...warnings.filter((warning) => warning !== false)]),
    reliable?.power &&
      soft(
        `The reliable tests can detect a rank correlation (τ-b) of ${reliable.power.smallest_detectable.toFixed(2)} or more.`,
        typeof ceiling === "number" &&
          ` Given their noise, a perfect predictor would pick ${percent(ceiling)} of their winners.`,
      ),
    Boolean(reliable?.images_differ) &&
      soft(
        `In ${reliable?.images_differ} of them the images differ too, which may explain the result.`,
      ),
    shared > 0 &&
      soft(
        `${count(shared)} tests share a story with the built-in ranker’s training data. It scores them only with parts that never saw that story, and leaves out ${count(leftOut)}.`,
      ),
    tally("Skipped rows", audit.skipped_rows),
    tally("Not evaluated", audit.dropped),
    twins?.[0] &&
      soft(
        "You have uploaded the same results ",
        el("a", { href: `#/datasets/${twins[0]}` }, "before"),
        ".",
      ),
  );
}

/** A dataset's audit, in plain words. */

/** @import { Api } from "./api.js" */
import { card, count, el, notes, percent, soft, words } from "./dom.js";

/** @type {(heading: string, counts: Record<string, number>) => HTMLElement | false} */
function tally(heading, counts) {
  const parts = Object.entries(counts)
    .filter(([, n]) => n > 0)
    .map(([why, n]) => `${count(n)} ${words(why).replace("packages", "tests")}`);
  return parts.length > 0 && soft(`${heading}: ${parts.join(", ")}.`);
}

/** @type {(dataset: Api["Dataset"]) => HTMLElement} */
export function auditCard({ audit, same_content: twins }) {
  /** @type {[number, string][]} */
  const figures = [
    [audit.packages, "tests"],
    [audit.eligible_packages, "large enough"],
    [audit.reliable, "with a reliable winner"],
    [audit.strict, "with a strict winner"],
  ];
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
    audit.reliable < 30 &&
      "A verdict takes 30 tests. With fewer reliable ones, check predictors on all that are large enough.",
  ];
  return card(
    "What these tests can tell",
    el(
      "div",
      { className: "figures" },
      ...figures.map(([n, label]) => el("div", {}, el("b", {}, count(n)), el("small", {}, label))),
    ),
    ...notes(warnings.filter((warning) => warning !== false)),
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

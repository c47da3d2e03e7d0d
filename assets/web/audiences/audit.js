/** What a dataset holds and can tell, in plain words. */

/** @import { Api } from "../core/api.js" */
/** @import { Child } from "../core/dom.js" */
import { details, figures, hint, soft, warnings } from "../core/dom.js";
import { count, counted, day, decimal, listed, percent } from "../core/format.js";
import { RELIABLE, STRICT, TAU } from "../predictors/validity.js";

/** @type {Record<keyof Api["SkippedRows"], string>} */
const SKIPPED = {
  no_text: "with no headline",
  no_impressions: "never shown",
  totals: "of totals",
  repeated_headers: "that repeat the header",
  malformed: "that cannot be read",
  repeated_rows: "pasted twice",
  placeholders: "with a placeholder for a headline",
  winners: "of a winner sent again",
  not_headlines: "that are no headline",
  no_outcome: "with no result",
  no_date: "with no date",
};

/** @type {Record<keyof Api["Dropped"], string>} */
const DROPPED = {
  packages_with_one_text: "tests with one headline",
  packages_without_outcomes: "tests with no result yet",
  packages_too_small: "tests that are too small",
  variants_below_min_impressions: "headlines with too few impressions",
};

/** @type {<K extends string>(lead: string, words: Record<K, string>, counts: Partial<Record<K, number>>) => Child} */
function tally(lead, words, counts) {
  const parts = /** @type {(keyof typeof words)[]} */ (Object.keys(words))
    .filter((why) => counts[why])
    .map((why) => `${words[why]} (${count(counts[why] ?? 0)})`);
  return parts.length > 0 && soft(`${lead} ${listed(parts)}.`);
}

/** @type {(audit: Api["Audit"]) => string} */
function summary({ tool, totals, outcome, history }) {
  const { impressions, clicks } = totals;
  return [
    tool && `Read as an export from ${tool}.`,
    history?.first_date &&
      history.last_date &&
      `The sends run from ${day(history.first_date)} to ${day(history.last_date)}.`,
    history && history.lists > 1 && `They went to ${count(history.lists)} lists.`,
    impressions &&
      `In all, ${count(clicks ?? 0)} ${outcome?.name ?? "clicks"} of ${count(impressions)} impressions.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** @type {(audit: Api["Audit"]) => Child[]} */
function aboutTests({ screens, noise_ceiling: noise, ranker_overlap: overlap, ...audit }) {
  const reliable = screens.find(({ screen }) => screen === "reliable");
  const detectable = reliable?.power?.smallest_detectable ?? Infinity;
  const ceiling = noise?.screens.find(({ screen }) => screen === "reliable")?.top1;
  return [
    hint(RELIABLE),
    details(
      "More about the tests",
      soft(`${counted(audit.strict, "test has", "tests have")} a strict winner. ${STRICT}`),
      soft(
        detectable < 1
          ? `The reliable tests can detect a τ\u2011b of ${decimal(detectable)} or more. ${TAU}`
          : "The reliable tests are too few to tell any predictor from chance.",
      ),
      typeof ceiling === "number" &&
        soft(`Given their noise, a perfect predictor would pick ${percent(ceiling)} of winners.`),
      Boolean(reliable?.images_differ) &&
        soft(`In ${reliable?.images_differ} the images differ too, which may explain the result.`),
      overlap.shared_stories > 0 &&
        soft(
          `${counted(overlap.shared_stories, "test shares", "tests share")} a story with the built-in ranker’s training data. It scores them only with parts that never saw that story, and leaves out ${count(overlap.left_out)}.`,
        ),
      tally("Checks leave out", DROPPED, audit.dropped),
    ),
  ];
}

/** @type {(audit: Api["Audit"]) => Child[]} */
export function auditParts(audit) {
  const { average_rate: rate, average_amount: amount } = audit.totals;
  const outcome = audit.outcome?.name ?? "clicks";
  const hasTests = audit.packages > 0 || audit.sends === 0;
  const lower = audit.lower_min_impressions.map(
    (at) => `${count(at.min_impressions)} would keep ${count(at.eligible_packages)}`,
  );
  const fewLarge = `Few tests reach ${count(audit.min_impressions)} impressions for each headline. A minimum of ${listed(lower)}.`;
  return [
    figures([
      audit.sends > 0 && [count(audit.sends), audit.sends === 1 ? "send" : "sends"],
      hasTests && [count(audit.packages), audit.packages === 1 ? "test" : "tests"],
      hasTests && [count(audit.eligible_packages), "large enough to check on"],
      hasTests && [count(audit.reliable), "with a reliable winner"],
      typeof rate === "number" && [percent(rate, 2), `average rate of ${outcome}`],
      typeof amount === "number" && [count(Number(amount.toFixed(1))), `${outcome} on average`],
    ]),
    soft(summary(audit)),
    tally("Skipped in the latest file: rows", SKIPPED, audit.skipped_rows),
    ...warnings([...audit.notes, ...(lower.length ? [fewLarge] : [])]),
    ...(hasTests ? aboutTests(audit) : []),
  ];
}

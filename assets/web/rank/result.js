/** A finished ranking. */

/** @import { Audience } from "../audiences/audience.js" */
/** @import { Api } from "../core/api.js" */
/** @import { Child } from "../core/dom.js" */
import { audienceOfRanker, outcomeName, takesLiveTests } from "../audiences/audience.js";
import { get, remove } from "../core/api.js";
import { action, deleteButton } from "../core/controls.js";
import {
  badge,
  bar,
  box,
  card,
  details,
  el,
  figure,
  fill,
  hint,
  row,
  soft,
  table,
  warnings,
} from "../core/dom.js";
import { chance, count, percent, signed, usd } from "../core/format.js";
import { poll } from "../core/poll.js";
import { go, to } from "../core/route.js";
import { startLiveTest, testable } from "../live/start.js";
import { nameOf } from "../predictors/choices.js";

/** @type {(word: Api["Word"]) => Child[]} */
const markedWord = ({ word, effect, stands_out: standsOut }) => [
  standsOut ? el(effect > 0 ? "ins" : "del", { role: "mark" }, word) : word,
  " ",
];

/** @type {(variant: Api["Ranked"], outcome: string) => Child[]} */
function facts({ index, lift, counts, unfamiliar }, outcome) {
  const range = lift && `(${signed(lift.ci95[0])} to ${signed(lift.ci95[1])})`;
  return [
    lift && index === 0 && figure("Your first line"),
    lift && index > 0 && figure(`${signed(lift.mean)} ${outcome} ${range}`),
    counts &&
      counts.impressions > 0 &&
      figure(
        `${count(counts.clicks)} of ${count(counts.impressions)} so far (${percent(counts.clicks / counts.impressions, 1)})`,
      ),
    unfamiliar && figure("Unfamiliar to the ranker"),
  ];
}

/** @type {(variant: Api["Ranked"]) => Child[]} */
function standing({ copy_of: copyOf, win_probability: odds, score }) {
  if (typeof copyOf === "number") return [el("small", {}, "a copy")];
  const [value, unit] =
    typeof odds === "number"
      ? [chance(odds), "to win"]
      : [String(Number(score.toFixed(3))), "score"];
  return [el("b", {}, value), el("small", {}, unit)];
}

/** @type {(ranking: Api["Ranking"], variant: Api["Ranked"], outcome: string) => HTMLElement} */
function entry({ live_test: test }, variant, outcome) {
  const { index, rank, text, words, personas, win_probability: odds } = variant;
  return el(
    "li",
    {},
    el("span", { className: "soft" }, String(rank)),
    el(
      "div",
      {},
      box("text", ...(words?.flatMap(markedWord) ?? [text])),
      typeof odds === "number" && bar(odds),
      box(
        "facts",
        test?.variants.includes(index) && badge("Worth testing"),
        ...facts(variant, outcome),
      ),
      personas &&
        details(
          "Each persona’s view",
          table(
            "Each persona’s view",
            ["Persona", "Would click"],
            personas.map((view) => [view.persona, percent(view.score)]),
            "scrolling",
          ),
        ),
    ),
    box("odds", ...standing(variant)),
  );
}

/** @type {(test: Api["LiveTest"], outcome: string) => string} */
const advice = (test, outcome) =>
  "Test the marked headlines live. " +
  (test.ctr_source === "example"
    ? `It takes about ${count(test.clicks_per_variant ?? 0)} ${outcome} for each.`
    : `At a rate of ${percent(test.assumed_ctr, 1)}, it takes about ${count(test.impressions_per_variant)} impressions for each.`);

/** @type {(ranking: Api["Ranking"]) => HTMLElement} */
export function rankingDeletion({ id, job_id: jobId }) {
  const effects = {
    goes: jobId ? "This ranking, and the model’s answers, which were paid for." : "This ranking.",
    stays: "Any live test that was started from it.",
  };
  return deleteButton("Delete this ranking", effects, async () => {
    await remove(`rankings/${id}`);
    go(to.rank);
  });
}

/** @type {Record<NonNullable<Api["Ranking"]["verdict"]>, string>} */
const VERDICTS = { clear: "There is a clear favourite", too_close: "Too close to call" };

/**
 * @param {AbortSignal} signal
 * @param {Api["Ranking"]} ranking
 * @param {Audience[]} audiences
 * @param {Audience} chosen Gets the live test, unless the ranker has an audience of its own.
 * @returns {HTMLElement}
 */
export function rankingResult(signal, ranking, audiences, chosen) {
  const { verdict, live_test: test, odds_basis: basis, predictor } = ranking;
  const owner = audienceOfRanker(audiences, predictor.ranker_id);
  const [audience, isDeleted] = [owner ?? chosen, Boolean(predictor.ranker_id) && !owner];
  const outcome = outcomeName(audience);
  const [list, messages] = [el("ol", { className: "ranked" }), el("div")];
  const legend = el(
    "span",
    { hidden: true },
    ...[" Marked words most ", el("ins", {}, "add to"), " or ", el("del", {}, "take from")],
    " a score.",
  );
  /** @type {(shown: Api["Ranking"]) => void} */
  const draw = ({ variants }) => {
    fill(list, ...variants.map((variant) => entry(ranking, variant, outcome)));
    legend.hidden = !list.querySelector("ins, del");
  };
  draw(ranking);
  // Headlines that are too long to explain still have their ranking.
  if (predictor.kind === "ranker" && !isDeleted)
    poll(signal, () => get(`rankings/${ranking.id}?explain=true`), draw).catch(() => {});

  const toTest = isDeleted ? 0 : testable(ranking).length;
  const which = toTest === test?.variants.length ? `the ${toTest} marked` : `all ${toTest}`;
  const start = () => startLiveTest(ranking, audience);
  return card(
    verdict ? VERDICTS[verdict] : "Best first",
    test && soft(advice(test, outcome)),
    !verdict && !basis && soft("This predictor gives scores, and no odds."),
    ...warnings(ranking.warnings),
    list,
    hint(
      `Ranked by: ${nameOf(predictor)}${isDeleted ? ", which has since been deleted" : ""}.`,
      ranking.cost_usd > 0 && ` It cost ${usd(ranking.cost_usd)}.`,
      basis && ` ${basis.summary}`,
    ),
    basis && hint("Gains are over your first line, with 95% intervals.", legend),
    toTest > 1 &&
      !owner &&
      takesLiveTests(audience) &&
      hint(`A live test’s result joins the data of ${audience.name}.`),
    toTest === 0 &&
      !isDeleted &&
      hint(
        "With this predictor, a live test cannot start from a ranking that has counts. " +
          "Rank the headlines without their counts, start the test from that, and enter the counts there.",
      ),
    row(
      toTest > 1 && action(`Test ${which} live`, messages, start, test ? "primary" : ""),
      rankingDeletion(ranking),
    ),
    messages,
  );
}

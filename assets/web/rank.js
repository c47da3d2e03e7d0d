/** Paste headlines, and see them ranked. */

/** @import { Api } from "./api.js" */
import { get, pause, post, remove } from "./api.js";
import {
  action,
  card,
  count,
  el,
  failure,
  field,
  fill,
  notes,
  percent,
  row,
  select,
  soft,
  table,
  usd,
} from "./dom.js";
import { showDownloads } from "./downloads.js";
import { predictors } from "./predictors.js";

/** @type {(view: HTMLElement, start: { rankingId?: string, rankerId?: string }) => Promise<void>} */
export async function rankView(view, { rankingId, rankerId }) {
  const { choices, modelField, model, maxCalls } = await predictors();
  /** @type {Api["Ranking"] | undefined} */
  const earlier = rankingId ? await get(`rankings/${rankingId}`) : undefined;
  const used = earlier?.predictor;
  const texts = el("textarea", { rows: 5, placeholder: "One headline on each line, at least two" });
  texts.value =
    earlier?.variants
      .toSorted((a, b) => a.index - b.index)
      .map((variant) => variant.text)
      .join("\n") ?? "";
  model.value = used?.model ?? model.value;
  model.dispatchEvent(new Event("input"));
  const predictor = select(
    choices.map((choice) => [choice.id, choice.label]),
    rankerId ??
      used?.ranker_id ??
      (used?.encoder === "english" ? null : used?.encoder) ??
      used?.kind,
  );
  const [hint, output] = [soft(), el("div", { ariaLive: "polite" })];
  const chosen = () => choices[predictor.selectedIndex];
  const explainChoice = () => {
    modelField.hidden = !chosen().asksModel;
    fill(
      hint,
      chosen().asksModel &&
        "This sends your headlines to the model’s provider, and spends at most $5 if its price is known.",
      chosen().id === "ranker" &&
        "The built-in ranker knows Upworthy’s readers of 2013–15. For your own, ",
      chosen().id === "ranker" && el("a", { href: "#/upload" }, "train one on your tests."),
    );
  };
  predictor.onchange = explainChoice;
  explainChoice();

  const rank = action(
    "Rank",
    output,
    async () => {
      const variants = texts.value.split("\n").filter((line) => line.trim());
      if (variants.length < 2) throw new Error("Paste at least two headlines, one on each line.");
      const waiting = soft("Ranking…");
      fill(output, waiting);
      void showDownloads(waiting);
      /** @type {Api["Ranking"]} */
      const ranking = await post("rankings", {
        variants,
        predictor: chosen().spec(),
        max_calls: maxCalls(),
      });
      if (view.isConnected) history.replaceState(null, "", `#/rankings/${ranking.id}`);
      void follow(output, ranking);
    },
    "primary",
  );
  texts.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) rank.click();
  };
  fill(
    view,
    el("h1", {}, "Which headline will win?"),
    el(
      "div",
      { className: "card" },
      field("Headlines", texts),
      row(field("Predictor", predictor), modelField, rank),
      hint,
    ),
    output,
  );
  if (earlier) void follow(output, earlier);
  else texts.focus();
}

/**
 * Shows a ranking as soon as there is one, and its words when they come.
 * @type {(output: HTMLElement, ranking: Api["Ranking"]) => Promise<void>}
 */
async function follow(output, ranking) {
  const place = el("div");
  fill(output, place);
  const job = el("a", { href: `#/jobs/${ranking.job_id}` }, "Open its job.");
  try {
    while (place.isConnected && ["queued", "running"].includes(ranking.status)) {
      fill(place, soft(`${ranking.reason?.message ?? "Waiting for the model."} `, job));
      await pause(500);
      ranking = await get(`rankings/${ranking.id}`);
    }
    if (ranking.status !== "succeeded") {
      const why = ranking.reason
        ? `${ranking.reason.message} ${ranking.reason.fix}`
        : `It is ${ranking.status}.`;
      return fill(place, failure(why), soft(job));
    }
    fill(place, result(ranking));
    if (ranking.predictor.kind !== "ranker") return;
    // Texts too long to explain still have their ranking.
    fill(place, result(await get(`rankings/${ranking.id}?explain=true`).catch(() => ranking)));
  } catch (error) {
    fill(place, failure(error));
  }
}

/** @type {(ranking: Api["Ranking"]) => HTMLElement} */
function result(ranking) {
  const { verdict, live_test: test, variants, odds_basis: basis, predictor } = ranking;
  const worth = variants
    .filter((variant) => test?.variants.includes(variant.index))
    .map((variant) => `“${variant.text}”`);
  const size =
    test?.ctr_source === "example"
      ? `until each has about ${count(test.clicks_per_variant ?? 0)} clicks`
      : `with about ${count(test?.impressions_per_variant ?? 0)} impressions each at a rate of ${percent(test?.assumed_ctr ?? null, 1)}`;
  const title =
    verdict === "clear"
      ? "There is a clear favourite"
      : verdict === "too_close"
        ? "Too close to call"
        : "Best first";
  const messages = el("div");
  return card(
    title,
    test && soft(`Test ${new Intl.ListFormat("en").format(worth)} live, ${size}.`),
    !verdict &&
      soft(
        "This predictor gives scores, and no odds.",
        ranking.cost_usd > 0 && ` It cost ${usd(ranking.cost_usd)}.`,
      ),
    predictor.ranker_id && soft(`Ranked by your ranker ${predictor.ranker_name ?? ""}.`),
    basis && soft(basis.summary),
    ...notes(ranking.warnings),
    el("ol", { className: "ranked" }, ...variants.map(entry)),
    variants.some((variant) => variant.words) &&
      soft(
        el(
          "small",
          {},
          "Words that most ",
          el("ins", {}, "add to"),
          " or ",
          el("del", {}, "take from"),
          " a score. Lifts are over your first line, with 95% intervals.",
        ),
      ),
    row(action("Delete", messages, () => remove(`rankings/${ranking.id}`, "this ranking"))),
    messages,
  );
}

/** @type {(share: number) => string} */
const signed = (share) => `${share < 0 ? "−" : "+"}${percent(Math.abs(share))}`;

/** @type {(odds: number) => string} */
const chance = (odds) => (odds < 0.01 ? "<1%" : odds > 0.99 ? ">99%" : percent(odds));

/** @type {(variant: Api["Ranked"]) => HTMLElement} */
function entry({
  index,
  rank,
  text,
  score,
  win_probability: odds,
  lift,
  unfamiliar,
  copy_of: copyOf,
  words,
  personas,
}) {
  const marked = words?.flatMap(({ word, effect, stands_out: standsOut }) => [
    !standsOut
      ? word
      : el(effect > 0 ? "ins" : "del", { title: effect.toFixed(2), role: "mark" }, word),
    " ",
  ]);
  const hasOdds = typeof odds === "number";
  return el(
    "li",
    {},
    el("span", { className: "soft" }, String(rank)),
    el(
      "div",
      {},
      el("div", { className: "text" }, ...(marked ?? [text])),
      hasOdds && el("progress", { value: odds, ariaHidden: "true" }),
      lift &&
        el(
          "small",
          {},
          index === 0
            ? "Your first line"
            : `${signed(lift.mean)} clicks (${signed(lift.ci95[0])} to ${signed(lift.ci95[1])})`,
        ),
      unfamiliar && el("small", {}, " · unfamiliar text"),
      personas &&
        el(
          "details",
          {},
          el("summary", {}, "Each persona’s view"),
          table(
            ["Persona", "Would click"],
            personas.map((view) => [view.persona, percent(view.score ?? null)]),
          ),
        ),
    ),
    el(
      "div",
      { className: "odds" },
      typeof copyOf !== "number" &&
        el("b", {}, hasOdds ? chance(odds) : String(Number(score.toFixed(3)))),
      el("small", {}, typeof copyOf === "number" ? "a copy" : hasOdds ? "to win" : "score"),
    ),
  );
}

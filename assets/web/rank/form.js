/** The fields of a ranking: whose readers, the headlines, and the predictor. */

/** @import { Audience } from "../audiences/audience.js" */
/** @import { Api } from "../core/api.js" */
/** @import { Option } from "../core/controls.js" */
/** @import { Child } from "../core/dom.js" */
/** @import { Plan } from "../predictors/budget.js" */
/** @import { Catalogue } from "../predictors/model.js" */
import {
  UPWORTHY,
  audienceOfRanker,
  rememberedAudience,
  trainedRankers,
} from "../audiences/audience.js";
import { post } from "../core/api.js";
import { field, select, setOptions } from "../core/controls.js";
import { box, el, fill, link } from "../core/dom.js";
import { LABELS, Mistake, explain } from "../core/errors.js";
import { counted, dotted } from "../core/format.js";
import { chosenAudience, rankedFor } from "../core/memory.js";
import { to } from "../core/route.js";
import { budget } from "../predictors/budget.js";
import { BY_MODEL, choiceIdOf, nameOf, rankerChoices } from "../predictors/choices.js";
import { modelFields } from "../predictors/model.js";
import { readLines } from "./lines.js";

/** @type {(audiences: Audience[], ranking: Api["Ranking"]) => Audience | undefined} */
function audienceOfRanking(audiences, { id, predictor }) {
  const kept = rankedFor(id).get();
  // If its audience has been deleted, no other one should get its live test.
  if (kept) return audiences.find((audience) => audience.id === kept) ?? UPWORTHY;
  return audienceOfRanker(audiences, predictor.ranker_id);
}

/** @type {(audience: Audience) => Child[]} */
function aboutAudience(audience) {
  if (audience === UPWORTHY)
    return ["For when you have no results yet. ", link(to.newAudience, "Add your own results")];
  const state = trainedRankers(audience).length ? "" : "It has no ranker yet. ";
  return [state, link(to.audience(audience.id), "Open this audience")];
}

/**
 * @param {AbortSignal} signal
 * @param {Audience[]} audiences
 * @param {Catalogue} catalogue
 * @param {Api["Ranking"]} [reopened] The ranking that is being reopened.
 */
export function rankingFields(signal, audiences, catalogue, reopened) {
  const used = reopened?.predictor;
  let audience =
    (reopened && audienceOfRanking(audiences, reopened)) ?? rememberedAudience(audiences);
  let model = modelFields(catalogue, audience, used?.model ? { model: used.model } : {});
  const readers = select(
    audiences.map(({ id, name }) => [id, name]),
    audience.id,
  );
  const texts = el("textarea", { id: "headlines", rows: 5, placeholder: "One on each line" });
  const predictor = el("select");
  const [about, read, modelPlace] = [el("span"), el("span"), el("div", {}, model.element)];
  const choices = () => [...rankerChoices(audience), ...BY_MODEL];
  const chosen = () => choices().filter(({ id }) => id === predictor.value);
  const isPaid = () => chosen().some((choice) => "asks" in choice);

  /** @returns {Api["RankingRequest"]} */
  function request() {
    const [{ headlines }, [choice]] = [readLines(texts.value), chosen()];
    if (headlines.length < 2)
      throw new Mistake("Enter at least two different headlines, one on each line.");
    if (!choice) throw new Mistake(`That predictor cannot be used here. Choose another.`);
    return { variants: headlines, predictor: model.specOf(choice) };
  }
  /** @returns {Plan | string} */
  function plan() {
    if (!isPaid()) return "";
    try {
      return model.missing() ?? { request: request(), isPaid: true, scope: () => "This ranking" };
    } catch (error) {
      return explain(error);
    }
  }
  const cost = budget(signal, (asked) => post("rankings/estimate", asked), plan);

  /** @type {(earlier?: Api["Used"]) => void} */
  function offerPredictors(earlier) {
    /** @type {Option[]} */
    const options = choices().map(({ id, label }) => [id, label]);
    const id = earlier && choiceIdOf(earlier);
    if (earlier && id && !options.some(([offered]) => offered === id))
      options.unshift([id, `${nameOf(earlier)}${earlier.ranker_id ? " (deleted)" : ""}`]);
    setOptions(predictor, options, id);
    fill(about, ...aboutAudience(audience));
  }
  function summary() {
    try {
      const { headlines, changes } = readLines(texts.value);
      if (headlines.length) return dotted([counted(headlines.length, "headline"), ...changes]);
      return "Paste a list, or spreadsheet rows of headline, impressions and clicks.";
    } catch (error) {
      return explain(error);
    }
  }
  /** Call it after any change. */
  function refresh() {
    read.textContent = summary();
    model.showFor(chosen());
    cost.refresh();
    cost.estimate.hidden = !isPaid();
    cost.caps.hidden ||= !isPaid();
  }
  readers.oninput = () => {
    audience = audiences[readers.selectedIndex];
    chosenAudience.set(audience.id);
    model = modelFields(catalogue, audience);
    fill(modelPlace, model.element);
    offerPredictors();
  };
  offerPredictors(used);

  return {
    texts,
    parts: [
      box("fields", field("Writing for", readers, about), field(LABELS.predictor, predictor)),
      field(LABELS.variants, texts, read),
      modelPlace,
      cost.caps,
    ],
    estimate: cost.estimate,
    refresh,
    /** Once answers have been paid for, the same ranking costs less. */
    estimateAgain: () => cost.refresh({ force: true }),
    audience: () => audience,
    approved: () => (isPaid() ? cost.approved() : request()),
  };
}

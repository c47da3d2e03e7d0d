/** Every error, in the page's own words and with its own labels. */

/** @import { Api } from "./api.js" */
import { Refusal, Unreachable } from "./api.js";
import { el } from "./dom.js";
import { sentence } from "./format.js";

/** What the page calls each field of a request. Its forms take their labels from here. */
export const LABELS = {
  variants: "Headlines",
  predictor: "Predictor",
  predictors: "Predictors",
  name: "Name",
  model: "Model",
  audience: "Who your readers are",
  panel: "Personas",
  personas: "Personas",
  encoder: "Encoder",
  screen: "Check on",
  sample: "Sample size",
  max_cost_usd: "Spend at most ($)",
  max_calls: "Most calls",
  min_impressions: "Fewest impressions",
  package_column: "Test",
  text_column: "Headline",
  impressions_column: "Impressions",
  clicks_column: "Result",
  rate_column: "Result",
  outcome_column: "Result",
  date_column: "Date",
  list_column: "List",
  rate_unit: "Unit of the rate",
  date_order: "Order of dates",
  history: "Every row is a send",
  encoding: "Encoding",
  sheet: "Sheet",
  id: "Name",
  age_group: "Age",
  gender: "Gender",
  platform: "Where they read",
  news_engagement: "Engagement",
  description: "Habits",
};

/** @type {Map<string, string>} */
const labels = new Map(Object.entries(LABELS));

/** @type {(name: string) => string} */
export const labelOf = (name) => labels.get(name) ?? name.replaceAll("_", " ");

/** Fields that the user does not type, and so have no label. */
const SUBJECTS = new Map([
  ["ranker_id", "The ranker"],
  ["ranking_id", "The ranking"],
  ["column", "The column"],
  ["template", "The prompt"],
  ["body", "The upload"],
]);
/** Their messages are about the audience as a whole, and stand alone. */
const UNNAMED = ["dataset_id", "history"];
const ITEMS = new Map([
  ["variants", "Headline"],
  ["personas", "Persona"],
]);

/**
 * `variants[2].clicks` becomes "Headline 3, clicks", and `predictors[0].model` "Model".
 * @type {(path: string) => string}
 */
function place(path) {
  const [, list = "", index, rest] = /^(\w+)\[(\d+)\](?:\.(.+))?$/.exec(path) ?? [];
  const item = ITEMS.get(list);
  if (item) {
    const part = rest && rest !== "text" ? `, ${labelOf(rest)}` : "";
    return `${item} ${Number(index) + 1}${part}`;
  }
  const name = (path.split(".").at(-1) ?? "").replace(/\[\d+\]$/, "");
  return SUBJECTS.get(name) ?? labelOf(name);
}

/** @type {(problem: Api["Problem"]) => string} */
function wording({ code, field, row, message }) {
  switch (code) {
    case "unauthorized":
      return "Sign in, and try again.";
    case "not_found":
      return "This is not here. It may have been deleted.";
    case "unpriced_model":
      return `This model has no known price, so set “${LABELS.max_calls}” to limit what it spends.`;
    case "no_eligible_tests":
      return `No test is left to check on. Choose others under “${LABELS.screen}”, or lower “${LABELS.min_impressions}” in the audience’s settings.`;
    case "blank":
    case "too_long":
    case "out_of_range":
      return sentence(`${place(field ?? "")} ${message}`);
    default:
      if (typeof row === "number") return sentence(`Row ${row}: ${message}`);
      return sentence(field && !UNNAMED.includes(field) ? `${place(field)}: ${message}` : message);
  }
}

/** A mistake that the page finds by itself. Its message is shown as it is. */
export class Mistake extends Error {}

/** @type {(error: unknown) => string} */
export function explain(error) {
  if (error instanceof Refusal) return wording(error.problem);
  if (error instanceof Unreachable) return "No answer came. It is safe to try again.";
  if (error instanceof Mistake) return error.message;
  reportError(error);
  return "Something went wrong in this page. Reload it, and try again.";
}

/** @type {(error: unknown) => HTMLElement} */
export const failure = (error) => el("p", { className: "error", role: "alert" }, explain(error));

/** Whether the same request may well succeed in a moment. */
export const isPassing = (/** @type {unknown} */ error) =>
  error instanceof Unreachable ||
  (error instanceof Refusal && [429, 503].includes(error.problem.status));

/** @type {Map<object, string>} */
const troubles = new Map();

/**
 * The banner over the page stays while any `owner` has trouble, and no longer.
 * @type {(owner: object, error?: unknown) => void}
 */
export function setTrouble(owner, error) {
  if (!error) troubles.delete(owner);
  else if (error instanceof Refusal) troubles.set(owner, explain(error));
  else troubles.set(owner, "The service cannot be reached. This page keeps trying.");
  const [words = ""] = troubles.values();
  const banner = document.getElementById("trouble");
  if (banner && banner.textContent !== words) banner.textContent = words;
}

/** The predictors that this service can offer, and the model that some of them need. */

/** @import { Api } from "./api.js" */
import { get } from "./api.js";
import { el, field, row } from "./dom.js";

/** @typedef {{ id: string, label: string, asksModel?: boolean, spec: () => Api["PredictorSpec"] }} Choice */

/**
 * @param {string[]} [columns] A dataset's score columns.
 * @returns {Promise<{ choices: Choice[], modelField: HTMLElement, model: HTMLInputElement, maxCalls: () => number | null }>}
 */
export async function predictors(columns = []) {
  /** @type {[{ data: Api["Ranker"][] }, { data: Api["Model"][] }]} */
  const [rankers, models] = await Promise.all([get("rankers?limit=200"), get("models")]);
  const names = models.data.map((known) => `${known.provider}/${known.name}`);
  const model = el("input", {
    placeholder: "provider/model",
    value: names[0] ?? "",
    spellcheck: false,
  });
  model.setAttribute("list", "models");
  const nameField = field("Model", model);
  nameField.append(
    el("datalist", { id: "models" }, ...names.map((value) => el("option", { value }))),
  );
  const calls = el("input", { type: "number", min: "1" });
  const callsField = field("Most calls, for a model with no known price", calls);
  const showCalls = () => {
    const name = model.value.trim();
    callsField.hidden = !name || Boolean(models.data[names.indexOf(name)]?.price);
  };
  model.oninput = showCalls;
  showCalls();
  const modelField = row(nameField, callsField);
  modelField.style.display = "contents";
  const maxCalls = () =>
    calls.value && !callsField.hidden && !modelField.hidden ? Number(calls.value) : null;

  /** @type {(kind: "baseline" | "panel" | "listwise", label: string) => Choice} */
  const asking = (kind, label) => ({
    id: kind,
    label,
    asksModel: true,
    spec: () => ({ kind, model: model.value.trim() }),
  });
  /** @type {(encoder: Api["Encoder"], label: string) => Choice} */
  const builtIn = (encoder, label) => ({
    id: encoder,
    label,
    spec: () => ({ kind: "ranker", encoder, name: `${encoder} ranker` }),
  });
  /** @type {(ranker: Api["Ranker"]) => Choice} */
  const own = ({ id, name }) => ({
    id,
    label: `Your ranker: ${name}`,
    spec: () => ({ kind: "ranker", ranker_id: id, name: `your ranker ${id.slice(-4)}` }),
  });
  /** @type {(column: string) => Choice} */
  const uploaded = (column) => ({
    id: `column ${column}`,
    label: `Your column: ${column}`,
    spec: () => ({ kind: "column", column, name: `column ${column}` }),
  });
  /** @type {Choice[]} */
  const choices = [
    { id: "ranker", label: "Built-in ranker", spec: () => ({ kind: "ranker" }) },
    builtIn("large", "Built-in ranker, large: slower, and more accurate"),
    builtIn("multilingual", "Built-in ranker, multilingual: for other languages"),
    ...rankers.data.filter((ranker) => ranker.status === "succeeded").map(own),
    asking("baseline", "A model, as a typical reader"),
    asking("panel", "A model, as ten personas"),
    asking("listwise", "A model, seeing all variants at once"),
    ...columns.map(uploaded),
    { id: "length", label: "Longest wins (a control)", spec: () => ({ kind: "length" }) },
  ];
  return { choices, modelField, model, maxCalls };
}

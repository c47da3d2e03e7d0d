/** The predictors that the page offers, and their names. */

/** @import { Audience } from "../audiences/audience.js" */
/** @import { Api } from "../core/api.js" */
import { rankerName, trainedRankers } from "../audiences/audience.js";
import { ENCODER_NAMES } from "./encoders.js";

/** @typedef {"baseline" | "panel" | "listwise"} ModelKind */
/**
 * A predictor that asks a model gets the rest of its `spec` from the model's fields.
 * @typedef {{ id: string, label: string } & ({ spec: Api["PredictorSpec"] } | { asks: ModelKind })} Choice
 */

const NAME_CHARS = 200;

/** The end is what tells versions apart, so a name over the limit loses its start. */
export const asName = (/** @type {string} */ label) => [...label].slice(-NAME_CHARS).join("");

/** @type {(encoder: Api["Encoder"]) => string} */
const builtInName = (encoder) =>
  encoder === "english" ? "Built-in ranker" : `Built-in ranker (${encoder})`;

/** @type {(ranker: Api["Ranker"]) => Choice} */
export const rankerChoice = (ranker) => ({
  id: ranker.id,
  label: rankerName(ranker),
  spec: { kind: "ranker", ranker_id: ranker.id },
});

/** @type {Choice[]} */
export const BUILT_IN = ENCODER_NAMES.map((encoder) => ({
  id: encoder,
  label: builtInName(encoder),
  spec: { kind: "ranker", encoder },
}));

/** @type {Choice[]} */
export const BY_MODEL = [
  { id: "baseline", label: "A model as a typical reader", asks: "baseline" },
  { id: "panel", label: "A model as personas", asks: "panel" },
  { id: "listwise", label: "A model that sees all at once", asks: "listwise" },
];

/** @type {Choice} */
export const LENGTH = { id: "length", label: "Longest wins", spec: { kind: "length" } };

/** @type {(column: string, reversed: boolean) => Choice} */
export const columnChoice = (column, reversed) => ({
  id: `column ${reversed} ${column}`,
  label: `Column “${column}”${reversed ? ", flipped" : ""}`,
  spec: { kind: "column", column, reversed },
});

/** An audience's own rankers, the newest first, and then the built-in ones. */
export const rankerChoices = (/** @type {Audience} */ audience) => [
  ...trainedRankers(audience).map(rankerChoice),
  ...BUILT_IN,
];

/** The id of the choice that gave a ranking, or that a check has frozen. */
export function choiceIdOf(/** @type {Api["Used"] | Api["Predictor"]} */ used) {
  if ("column" in used) return columnChoice(used.column, used.reversed ?? false).id;
  if (used.kind !== "ranker") return used.kind;
  return used.ranker_id ?? used.encoder ?? "english";
}

/** @type {(used: Api["Used"]) => string} */
export function nameOf(used) {
  const { kind, model, ranker_name: name, ranker_version: version } = used;
  if (used.ranker_id) return name && version ? rankerName({ name, version }) : (name ?? used.name);
  if (kind === "ranker") return builtInName(used.encoder ?? "english");
  const label = [...BY_MODEL, LENGTH].find(({ id }) => id === kind)?.label ?? used.name;
  return model ? `${label} (${model})` : label;
}

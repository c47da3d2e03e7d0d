/** What a predictor that asks a model needs to know: the model, the readers and the personas. */

/** @import { Audience } from "../audiences/audience.js" */
/** @import { Api, Page } from "../core/api.js" */
/** @import { ModelSettings } from "../core/memory.js" */
/** @import { Choice } from "./choices.js" */
import { UPWORTHY } from "../audiences/audience.js";
import { get, getAll } from "../core/api.js";
import { button, field, select, setOptions } from "../core/controls.js";
import { box, el, note, row } from "../core/dom.js";
import { LABELS } from "../core/errors.js";
import { counted } from "../core/format.js";
import { modelSettings } from "../core/memory.js";
import { asName } from "./choices.js";
import { BUILT_IN_PANEL, editPersonas } from "./personas.js";

const UPWORTHY_READERS = "U.S. social-media news readers in 2014";

/** @typedef {{ models: string[], panels: Api["StoredPanel"][] }} Catalogue */

/** @returns {Promise<Catalogue>} */
export async function loadCatalogue() {
  /** @type {[Page<Api["Model"]>, Api["StoredPanel"][]]} */
  const [models, panels] = await Promise.all([get("models"), getAll("panels")]);
  return { models: models.data.map(({ provider, name }) => `${provider}/${name}`), panels };
}

const code = (/** @type {string} */ words) => el("code", {}, words);

const howToSetUp = () =>
  note(
    "No model is set up. To use one, start copycast with ",
    ...[code("OPENAI_API_KEY"), ", ", code("GEMINI_API_KEY"), " or ", code("ANTHROPIC_API_KEY")],
    " set, or add your own server under ",
    ...[code("[providers]"), " in ", code("copycast.toml"), " in its data directory."],
  );

/** @type {(panel: Api["StoredPanel"]) => [string, string]} */
const panelOption = ({ id, name, version, personas }) => [
  id,
  `${name}, version ${version} (${counted(personas.length, "persona")})`,
];

/**
 * Its element sends an `input` event on every change.
 * @param {Catalogue} catalogue
 * @param {Audience} audience
 * @param {Partial<ModelSettings>} [given] In place of what was last used for this audience.
 */
export function modelFields({ models, panels }, audience, given) {
  const remembered = modelSettings(audience.id);
  const start = { ...remembered.get(), ...given };
  const model = el("input", { value: start.model ?? models[0] ?? "", spellcheck: false });
  model.setAttribute("list", "models");
  const readers = el("input", {
    value: start.readers ?? (audience === UPWORTHY ? UPWORTHY_READERS : ""),
  });
  const panel = select(panels.map(panelOption), start.panel ?? `${BUILT_IN_PANEL}@1`);
  const edit = () =>
    editPersonas(panels[panel.selectedIndex], (saved) => {
      panels.unshift(saved);
      setOptions(panel, panels.map(panelOption), saved.id);
      panel.dispatchEvent(new Event("input", { bubbles: true }));
    });
  const personas = row(field(LABELS.panel, panel), button("Read or edit", edit));
  const fields = box(
    "fields",
    field(LABELS.model, model, "As provider/model. The headlines are sent to that provider."),
    field(LABELS.audience, readers, "For the prompt: “subscribers to a gardening newsletter”."),
    el("datalist", { id: "models" }, ...models.map((value) => el("option", { value }))),
  );
  const element = models.length ? box("group", fields, personas) : box("", howToSetUp());
  element.oninput = () =>
    remembered.set({ model: model.value, readers: readers.value, panel: panel.value });

  return {
    element,
    /** Shows the fields that these choices need. */
    showFor(/** @type {Choice[]} */ choices) {
      element.hidden = !choices.some((choice) => "asks" in choice);
      personas.hidden = !choices.some(({ id }) => id === "panel");
    },
    /** What the user has yet to do before a model can be asked. */
    missing() {
      if (!models.length) return "Set up a model, or choose a free predictor.";
      if (!model.value.trim()) return `Fill in “${LABELS.model}” to see the cost.`;
      if (!readers.value.trim()) return `Fill in “${LABELS.audience}” to see the cost.`;
    },
    /** @type {(choice: Choice) => Api["PredictorSpec"]} */
    specOf(choice) {
      const name = asName(choice.label);
      if ("spec" in choice) return { ...choice.spec, name };
      const spec = { name, model: model.value.trim(), audience: readers.value.trim() };
      return choice.asks === "panel"
        ? { ...spec, kind: "panel", panel: panel.value }
        : { ...spec, kind: choice.asks };
    },
  };
}

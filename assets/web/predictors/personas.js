/** Reading and editing a panel of personas. A stored panel never changes, so saving makes a new one. */

/** @import { Api } from "../core/api.js" */
import { Refusal, post } from "../core/api.js";
import { button, field, openDialog, submit } from "../core/controls.js";
import { box, el, row, soft } from "../core/dom.js";
import { Mistake, labelOf } from "../core/errors.js";
import { capital, sentence } from "../core/format.js";

export const BUILT_IN_PANEL = "upworthy-2014";

const NAME_LABEL = "Name of this set";

/** Those that the built-in prompts use. */
const ATTRIBUTES = ["id", "age_group", "gender", "platform", "news_engagement", "description"];

/** @typedef {Record<string, unknown>} Persona */

/** @type {(persona: Persona, onRemove: () => void) => HTMLElement} */
function personaFields(persona, onRemove) {
  /** @type {(name: string) => HTMLElement} */
  const attribute = (name) => {
    const input = name === "description" ? el("textarea", { rows: 2 }) : el("input");
    const value = persona[name] ?? "";
    input.value = typeof value === "string" ? value : JSON.stringify(value);
    input.required = ATTRIBUTES.includes(name);
    input.oninput = () => (persona[name] = input.value);
    return field(capital(labelOf(name)), input);
  };
  const short = [...new Set([...ATTRIBUTES, ...Object.keys(persona)])].filter(
    (name) => name !== "description",
  );
  return el(
    "li",
    {},
    box("fields", ...short.map(attribute)),
    row(attribute("description"), button("Remove", onRemove, "quiet")),
  );
}

/** @type {(panel: Api["StoredPanel"], onSaved: (saved: Api["StoredPanel"]) => void) => void} */
export function editPersonas(panel, onSaved) {
  const list = el("ol", { className: "personas" });
  /** @type {Set<Persona>} */
  const personas = new Set();
  /** @type {(persona: Persona) => HTMLElement} */
  const add = (persona) => {
    const fields = personaFields(persona, () => {
      personas.delete(persona);
      fields.remove();
    });
    personas.add(persona);
    return list.appendChild(fields);
  };
  for (const persona of panel.personas) add({ ...persona });
  const name = el("input", {
    value: panel.name === BUILT_IN_PANEL ? "my-readers" : panel.name,
    required: true,
  });
  const work = async () => {
    const typed = name.value.trim().replaceAll(/\s+/g, "-");
    try {
      onSaved(await post("panels", { name: typed, personas: [...personas] }));
    } catch (error) {
      if (!(error instanceof Refusal) || error.problem.field !== "name") throw error;
      throw new Mistake(sentence(`“${NAME_LABEL}” ${error.problem.message}`));
    }
  };
  const contents = () => JSON.stringify([name.value, ...personas]);
  const atFirst = contents();
  const isEdited = () => contents() !== atFirst;
  const dialog = openDialog(
    { title: "Personas", confirm: submit("Save and use them"), dismiss: "Close", work, isEdited },
    soft("The model answers as each of these people. Saving keeps the earlier set as it is."),
    field(NAME_LABEL, name),
    list,
    button("Add a persona", () => add({}).querySelector("input")?.focus()),
  );
  dialog.className = "wide";
}

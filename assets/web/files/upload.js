/** From dropped files to a ranker in training, for a new audience or with a newer export. */

/** @import { Audience } from "../audiences/audience.js" */
/** @import { Api } from "../core/api.js" */
/** @import { Child } from "../core/dom.js" */
/** @import { Screen } from "../core/route.js" */
import { audienceIn, freeName, loadAudiences, train } from "../audiences/audience.js";
import { auditParts } from "../audiences/audit.js";
import { Refusal, postFiles } from "../core/api.js";
import { field, form, numberInput, submit } from "../core/controls.js";
import { box, card, el, fill, heading, hint, link, note, row, soft, warning } from "../core/dom.js";
import { LABELS, Mistake, explain, failure } from "../core/errors.js";
import { count, listed } from "../core/format.js";
import { chosenAudience } from "../core/memory.js";
import { poll, turns } from "../core/poll.js";
import { go, to } from "../core/route.js";
import { dropZone } from "./drop.js";
import { Reading } from "./reading.js";
import { firstRows } from "./rows.js";

const TYPING_MS = 300;

/** @type {(changes: Api["Changes"]) => string} */
const merged = ({ new: added, replaced, unchanged }) =>
  `${count(added)} new, ${count(replaced)} updated and ${count(unchanged)} unchanged`;

/** @type {(audiences: Audience[], preview: Api["Dataset"], target?: Audience) => Child[]} */
function findings(audiences, preview, target) {
  const twin = audiences.find(({ id }) => id !== target?.id && preview.same_content?.includes(id));
  return [
    preview.merged && note(`Against what it has already: ${merged(preview.merged)}.`),
    twin && note("These are the same results as in ", link(to.audience(twin.id), twin.name), "."),
    ...auditParts(preview.audit),
  ];
}

/** A page can no longer read a file that was changed after it was chosen, so it keeps a copy. */
const copyOf = async (/** @type {File} */ file) =>
  new File(
    [
      await file
        .arrayBuffer()
        .catch(() => Promise.reject(new Mistake(`${file.name} cannot be opened.`))),
    ],
    file.name,
    file,
  );

/** The results are saved even if training cannot start, so that is only a warning. */
async function trainAndOpen(/** @type {Audience} */ audience, /** @type {Child} */ message) {
  const trouble = await train(audience).then(
    () => null,
    (error) => warning(`The results are saved, but training did not start. ${explain(error)}`),
  );
  chosenAudience.set(audience.id);
  go(to.audience(audience.id), message, trouble);
}

/** @type {(signal: AbortSignal, audiences: Audience[], target?: Audience) => HTMLElement[]} */
function uploader(signal, audiences, target) {
  /** @type {File[]} */
  let files = [];
  let reading = new Reading(preview);
  let suggested = "";
  const [name, minimum] = [el("input", { required: true }), numberInput(1)];
  const [status, choices, found] = [el("div", { role: "status" }), el("div"), el("div")];

  /** @type {(more: Record<string, string>) => Promise<Api["Dataset"]>} */
  function upload(more) {
    const query = new URLSearchParams([...reading.pairs(), ...Object.entries(more)]);
    if (minimum.value) query.set("min_impressions", minimum.value);
    return postFiles(`datasets${target ? `/${target.id}/files` : ""}?${query}`, files);
  }
  async function save() {
    const dataset = await upload(target ? {} : { name: freeName(name.value.trim(), audiences) });
    const audience = target ?? { id: String(dataset.id), name: dataset.name, rankers: [] };
    await trainAndOpen(audience, dataset.merged && note(`Added: ${merged(dataset.merged)}.`));
  }
  // It is never drawn again, and what its fields change lies below it, so no click on it is lost.
  const minimumField = field(LABELS.min_impressions, minimum);
  const minimumHelp = hint("Checks leave out headlines with fewer impressions. Training uses all.");
  const saving = card(
    "Save",
    form(
      save,
      row(
        !target && field("Name of the audience", name),
        minimumField,
        submit(target ? "Add and retrain" : "Save and train"),
      ),
      minimumHelp,
    ),
  );
  saving.hidden = true;

  /** @type {(...children: Child[]) => void} */
  function showChoices(...children) {
    const focused = choices.contains(document.activeElement) && document.activeElement?.id;
    fill(status, soft(`${listed(files.map((file) => file.name))}: nothing is stored yet.`));
    fill(choices, ...children);
    if (focused) document.getElementById(focused)?.focus();
    choices.ariaBusy = null;
  }
  /** @type {(dataset: Api["Dataset"]) => void} */
  function showFindings(dataset) {
    minimum.placeholder = count(dataset.audit.min_impressions);
    const title = target ? "What the audience will hold" : "What was found";
    fill(found, card(title, ...findings(audiences, dataset, target)));
  }
  /** @type {(dataset: Api["Dataset"]) => void} */
  function showPreview(dataset) {
    showChoices(card("Is it read right?", ...reading.choices(dataset.audit), firstRows(dataset)));
    saving.hidden = false;
    minimumField.hidden = minimumHelp.hidden = !dataset.audit.columns?.impressions;
    showFindings(dataset);
  }
  /** @type {(error: unknown) => void} */
  function showRefusal(error) {
    const questions = (error instanceof Refusal && error.problem.questions) || [];
    showChoices(
      questions.length
        ? card(
            questions.length > 1 ? "A few questions" : "One question",
            ...reading.questions(questions),
          )
        : card(
            "This cannot be used yet",
            failure(error),
            soft("Correct the file and choose it again."),
            ...reading.questions([]),
          ),
    );
    saving.hidden = true;
    fill(found);
  }

  const [nextPreview, nextFindings] = [turns(signal), turns(signal)];
  const read = () => upload({ preview: "true", ...(!target && { name: "Preview" }) });
  function preview() {
    nextFindings();
    fill(status, soft(`Reading ${listed(files.map((file) => file.name))}…`));
    choices.ariaBusy = "true";
    poll(nextPreview(), read, showPreview).catch(showRefusal);
  }
  minimum.oninput = () =>
    poll(nextFindings(), read, showFindings, TYPING_MS).catch((error) =>
      fill(found, failure(error)),
    );

  /** @type {(chosen: File[]) => Promise<void>} */
  async function take(chosen) {
    saving.hidden = true;
    // Answers are kept for a corrected file.
    if (chosen[0].name !== files[0]?.name) reading = new Reading(preview);
    files = await Promise.all(chosen.map(copyOf));
    const stem = chosen[0].name.replace(/(\.\w{2,5})?(\.gz)?$/, "");
    if (name.value === suggested) name.value = suggested = freeName(stem, audiences);
    preview();
  }
  const zone = dropZone((chosen) => void take(chosen).catch(showRefusal));
  return [zone, status, box("", choices, saving, found)];
}

/** @type {Screen} */
export async function newAudienceScreen({ signal }) {
  return [
    heading("Add an audience", {
      above: link(to.audiences, "Audiences"),
      below: "Bring an export of past sends or A/B tests, and get a ranker for those readers.",
    }),
    ...uploader(signal, await loadAudiences()),
  ];
}

/** @type {Screen} */
export async function addExportScreen({ signal, id }) {
  const audiences = await loadAudiences();
  const audience = audienceIn(audiences, id);
  return [
    heading("Add a newer export", {
      above: link(to.audience(id), audience.name),
      below: "It may overlap the earlier ones: what is already here is updated, and counts once.",
    }),
    ...uploader(signal, audiences, audience),
  ];
}

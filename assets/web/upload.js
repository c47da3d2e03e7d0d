/** Drop in an export, confirm its columns, and read its audit before anything is stored. */

/** @import { Api } from "./api.js" */
import { Refusal, send } from "./api.js";
import { auditCard, firstRowsCard } from "./audit.js";
import { action, card, el, failure, field, fill, row, select, soft, words } from "./dom.js";

/** @typedef {Record<string, string[]>} Options What the user has set. A blank column means none. */

const LABELS = new Map([
  ["package_column", "Test"],
  ["text_column", "Headline"],
  ["impressions_column", "Impressions"],
  ["clicks_column", "Clicks, or a rate"],
  ["rate_column", "Rate"],
  ["outcome_column", "Result"],
  ["date_column", "Date"],
  ["list_column", "List"],
  ["rate_unit", "The rate is a"],
  ["date_order", "Dates are written"],
  ["encoding", "Encoding"],
  ["sheet", "Sheet"],
]);
const OUTCOME_OPTIONS = ["clicks_column", "rate_column", "outcome_column"];
const UNANSWERED = "Choose…";
const OPTIONAL_COLUMNS = ["impressions_column", "date_column", "list_column"];

/** @type {(view: HTMLElement) => Promise<void>} */
export async function uploadView(view) {
  const input = el("input", { type: "file" });
  const zone = el(
    "div",
    { className: "card drop" },
    field("Drop a file here, or choose one: CSV, TSV, Excel or JSON", input),
    soft(
      "It needs a row for each send or variant, with its text, its result, and its date or its test.",
    ),
  );
  const output = el("div", { ariaLive: "polite" });
  /** @type {(files?: FileList | null) => void} */
  const take = (files) => {
    if (files?.[0]) void preview(output, files[0], { name: [files[0].name] }, []);
  };
  input.onchange = () => take(input.files);
  zone.ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("over");
  };
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    input.files = event.dataTransfer?.files ?? null;
    take(input.files);
  };
  fill(
    view,
    el("h1", {}, "Use your own results"),
    soft("See which predictor works on your readers, and train a ranker on them."),
    zone,
    output,
  );
}

/** @type {(file: File, options: Options) => Promise<Api["Dataset"]>} */
async function upload(file, options) {
  const pairs = Object.entries(options).flatMap(([name, all]) => all.map((one) => [name, one]));
  const request = { method: "POST", body: file };
  return (await send(`datasets?${new URLSearchParams(pairs)}`, request)).json();
}

/**
 * The form's controls. Each reads the file again when it changes.
 * @param {Options} options
 * @param {(options: Options) => void} reread
 */
function controls(options, reread) {
  /** @type {(name: string, values: string[]) => void} */
  const set = (name, values) => {
    const rivals = [OUTCOME_OPTIONS, ["package_column", "history"]].find((o) => o.includes(name));
    const kept = Object.entries(options).filter(([other]) => !rivals?.includes(other));
    reread({ ...Object.fromEntries(kept), [name]: values });
  };
  return {
    /** @type {(name: string, choices: string[], current?: string) => HTMLElement} */
    chooser(name, choices, current = options[name]?.join(" + ") ?? UNANSWERED) {
      const canBeNone = OPTIONAL_COLUMNS.includes(name);
      const all = [...new Set([current, ...(canBeNone ? [""] : []), ...choices.filter(Boolean)])];
      const label = (/** @type {string} */ value) =>
        (name === "date_order" ? words(value) : value) || "None";
      const control = select(
        all.map((value) => [value, label(value)]),
        current,
      );
      control.id = name;
      control.onchange = () => set(name, [control.value]);
      return field(LABELS.get(name) ?? name, control);
    },
    /** @type {(columns: string[]) => HTMLElement} */
    joinTexts(columns) {
      const onclick = () => set("text_column", columns);
      return el("button", { type: "button", onclick }, "Join them into one text");
    },
    history() {
      const checked = options.history?.[0] === "true";
      const box = el("input", { type: "checkbox", id: "history", checked });
      box.onchange = () => set("history", box.checked ? ["true"] : []);
      const label = "Every row is a send, oldest first if there are no dates";
      return el("label", { className: "check" }, box, label);
    },
    /** @type {(current: number) => HTMLElement} */
    minImpressions(current) {
      const id = "min_impressions";
      const input = el("input", { type: "number", id, min: "1", value: String(current) });
      input.onchange = () => set(id, input.value ? [input.value] : []);
      return field("Fewest impressions for a variant or send", input);
    },
  };
}

/** @typedef {ReturnType<typeof controls>} Controls */

/** @type {(dataset: Api["Dataset"], form: Controls, save: () => Promise<void>) => HTMLElement} */
function columnsCard({ audit }, form, save) {
  const columns = /** @type {Api["Mapping"]} */ (audit.columns);
  const outcome = columns.clicks ?? columns.rate ?? columns.amount ?? "";
  const hasSends = audit.sends > 0;
  const encodings = ["UTF-8", "windows-1252", "macintosh"];
  const messages = el("div");
  return card(
    "Are these the right columns?",
    row(
      form.chooser("package_column", columns.all, columns.package.join(" + ") || "None"),
      form.chooser("text_column", columns.all, columns.text),
      form.chooser("impressions_column", columns.all, columns.impressions ?? ""),
      form.chooser(columns.clicks ? "clicks_column" : "outcome_column", columns.all, outcome),
    ),
    row(
      form.chooser("date_column", columns.all, columns.date ?? ""),
      hasSends && form.chooser("list_column", columns.all, columns.list ?? ""),
      audit.date_order &&
        form.chooser("date_order", ["day_first", "month_first"], audit.date_order),
      audit.encoding !== "UTF-8" &&
        audit.encoding &&
        form.chooser("encoding", encodings, audit.encoding),
      columns.impressions && form.minImpressions(audit.min_impressions),
    ),
    form.history(),
    row(action(hasSends ? "Save these results" : "Save these tests", messages, save, "primary")),
    messages,
  );
}

/** @type {(error: unknown, options: Options, form: Controls, columns: string[]) => HTMLElement} */
function questionsCard(error, options, form, columns) {
  const questions = (error instanceof Refusal && error.problem.questions) || [];
  const isChoice = questions.some((question) => !question.row || question.field === "encoding");
  const asked = questions.flatMap((question) => [question.field, ...question.alternatives]);
  const answered = Object.keys(options).filter(
    (name) => name.endsWith("_column") && !asked.some((other) => other === name),
  );
  /** @type {(question: Api["Question"]) => HTMLElement[]} */
  const ask = ({ field: name, problem, row: number, choices, likely, alternatives }) => [
    failure(
      number ? `Row ${number}: ${problem}.` : `${problem[0].toUpperCase()}${problem.slice(1)}.`,
    ),
    row(
      ...[name, ...alternatives].map((option) =>
        option === "history" ? form.history() : form.chooser(option, [...likely, ...choices]),
      ),
      name === "text_column" && likely.length > 1 && form.joinTexts(likely),
    ),
  ];
  return card(
    isChoice ? "The file leaves a choice" : "The file cannot be used yet",
    ...(questions.length ? questions.flatMap(ask) : [failure(error)]),
    row(...answered.map((name) => form.chooser(name, columns))),
    !isChoice && soft("Nothing was stored. Correct the file and choose it again."),
  );
}

/**
 * @param {HTMLElement} output
 * @param {File} file
 * @param {Options} options
 * @param {string[]} columns The file's columns, if an earlier answer listed them.
 * @returns {Promise<void>}
 */
async function preview(output, file, options, columns) {
  const focused = output.contains(document.activeElement) ? document.activeElement?.id : "";
  const place = el("div", {}, soft("Reading the file…"));
  fill(output, place);
  const form = controls(options, (changed) => void preview(output, file, changed, columns));
  const save = async () => {
    location.hash = `#/datasets/${(await upload(file, options)).id}`;
  };
  try {
    const dataset = await upload(file, { ...options, preview: ["true"] });
    columns = dataset.audit.columns?.all ?? columns;
    fill(place, columnsCard(dataset, form, save), firstRowsCard(dataset), auditCard(dataset));
  } catch (error) {
    const questions = (error instanceof Refusal && error.problem.questions) || [];
    columns = questions.find((question) => question.field.endsWith("_column"))?.choices ?? columns;
    fill(place, questionsCard(error, options, form, columns));
  }
  if (focused) document.getElementById(focused)?.focus();
}

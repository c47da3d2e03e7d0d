/** Drop in an export, confirm its columns, and read its audit before anything is stored. */

/** @import { Api } from "./api.js" */
import { Refusal, send } from "./api.js";
import { auditCard } from "./audit.js";
import { action, card, el, failure, field, fill, row, select, soft } from "./dom.js";

const LABELS = new Map([
  ["package_column", "Test"],
  ["text_column", "Headline"],
  ["impressions_column", "Impressions"],
  ["clicks_column", "Clicks, or a rate"],
  ["rate_column", "Click rate"],
  ["rate_unit", "The rate is a"],
  ["sheet", "Sheet"],
]);

/** @type {(view: HTMLElement) => Promise<void>} */
export async function uploadView(view) {
  const input = el("input", { type: "file" });
  const zone = el(
    "div",
    { className: "card drop" },
    field("Drop a file here, or choose one: CSV, TSV, Excel or JSON", input),
    soft(
      "It needs a row for each variant, with its test, its text, impressions, and clicks or a click rate.",
    ),
  );
  const output = el("div", { ariaLive: "polite" });
  /** @type {(files?: FileList | null) => void} */
  const take = (files) => {
    if (files?.[0]) void preview(output, files[0], { name: files[0].name }, []);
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
    el("h1", {}, "Use your own A/B tests"),
    soft("See which predictor works on your readers, and train a ranker on them."),
    zone,
    output,
  );
}

/** @type {(file: File, options: Record<string, string>) => Promise<Api["Dataset"]>} */
const upload = async (file, options) =>
  (await send(`datasets?${new URLSearchParams(options)}`, { method: "POST", body: file })).json();

/**
 * @param {HTMLElement} output
 * @param {File} file
 * @param {Record<string, string>} options What the user has chosen so far.
 * @param {string[]} known The file's columns, if an earlier preview listed them.
 * @returns {Promise<void>}
 */
async function preview(output, file, options, known) {
  const focused = output.contains(document.activeElement) ? document.activeElement?.id : "";
  const place = el("div", {}, soft("Reading the file…"));
  fill(output, place);
  /** @type {(name: string, label: string, control: HTMLInputElement | HTMLSelectElement) => HTMLElement} */
  const option = (name, label, control) => {
    control.id = name;
    control.onchange = () => preview(output, file, { ...options, [name]: control.value }, known);
    return field(label, control);
  };
  /** @type {(name: string, choices: string[], current?: string) => HTMLElement} */
  const chooser = (name, choices, current = options[name] ?? "") => {
    const all = [...new Set([current, ...choices.filter(Boolean)])];
    return option(
      name,
      LABELS.get(name) ?? name,
      select(
        all.map((value) => [value, value || "Choose…"]),
        current,
      ),
    );
  };

  try {
    const dataset = await upload(file, { ...options, preview: "true" });
    const columns = /** @type {Api["Mapping"]} */ (dataset.audit.columns);
    known = columns.all;
    const messages = el("div");
    fill(
      place,
      card(
        "Are these the right columns?",
        row(
          chooser("package_column", known, columns.package.join(" + ")),
          chooser("text_column", known, columns.text),
          chooser("impressions_column", known, columns.impressions),
          chooser(
            options.rate_column ? "rate_column" : "clicks_column",
            known,
            columns.clicks ?? columns.rate ?? "",
          ),
        ),
        row(
          option(
            "min_impressions",
            "Fewest impressions for a variant",
            el("input", { type: "number", min: "1", value: String(dataset.audit.min_impressions) }),
          ),
          action(
            "Save these tests",
            messages,
            async () => {
              location.hash = `#/datasets/${(await upload(file, options)).id}`;
            },
            "primary",
          ),
        ),
        messages,
      ),
      auditCard(dataset),
    );
  } catch (error) {
    const { field: asked, choices = [] } = error instanceof Refusal ? error.problem : {};
    const earlier = Object.keys(options).filter(
      (name) => name.endsWith("_column") && name !== asked,
    );
    if (asked?.endsWith("_column")) known = choices;
    fill(
      place,
      card(
        choices.length ? "The file leaves a choice" : "The file cannot be used yet",
        // What follows the last semicolon names the API's option, which the list below stands for.
        failure(
          choices.length
            ? `${/** @type {Error} */ (error).message.replace(/; [^;]*$/, "")}.`
            : error,
        ),
        row(
          ...earlier.map((name) => chooser(name, known)),
          asked && choices.length > 0 && chooser(asked, choices),
        ),
        !choices.length && soft("Nothing was stored. Correct the file and choose it again."),
      ),
    );
  }
  if (focused) document.getElementById(focused)?.focus();
}

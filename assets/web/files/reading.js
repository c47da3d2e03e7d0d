/** How files are read: what the user has answered, and a control for each choice. */

/** @import { Api } from "../core/api.js" */
/** @import { Child } from "../core/dom.js" */
import { button, field, select, tick } from "../core/controls.js";
import { box, el, hint, row, soft, warning } from "../core/dom.js";
import { LABELS } from "../core/errors.js";
import { sentence } from "../core/format.js";

/** @typedef {Api["UploadOption"]} Option */

/** @type {Option[]} */
const OUTCOME = ["outcome_column", "clicks_column", "rate_column"];
/** @type {Option[][]} Answering one of a group withdraws the others. */
const RIVALS = [OUTCOME, ["package_column", "history"]];
/** @type {Option[]} */
const MAY_BE_NONE = ["impressions_column", "date_column", "list_column"];

/** @type {Partial<Record<Option, Record<string, string>>>} */
const FIXED = {
  rate_unit: { percent: "Percent: 2.5 is 2.5%", fraction: "Fraction: 0.025 is 2.5%" },
  date_order: { day_first: "Day first: 3/5 is 3 May", month_first: "Month first: 3/5 is March 5" },
  encoding: {
    "utf-8": "UTF-8",
    "windows-1252": "Windows (Western)",
    macintosh: "Mac Roman",
    "utf-16le": "UTF-16",
  },
};
/** @type {Record<Option, string>} */
const QUESTIONS = {
  package_column: "Which column names the test?",
  text_column: "Which column holds the headline?",
  impressions_column: "Which column says how many saw it?",
  clicks_column: "Which result do you want more of?",
  rate_column: "Which result do you want more of?",
  outcome_column: "Which result do you want more of?",
  date_column: "Which column says when it went out?",
  list_column: "Which column says who got it?",
  rate_unit: "Is the rate a percentage?",
  date_order: "Does the day or the month come first?",
  history: "Is every row a send?",
  encoding: "How is the file’s text encoded?",
  sheet: "Which sheet holds the results?",
};
/** No file can name a column or a sheet so. */
const UNANSWERED = "\0";

export class Reading {
  /** @type {Map<Option, string[]>} A blank column means none. */
  answers = new Map();
  /** @type {string[]} */
  #columns = [];
  /** @type {string[]} */
  #sheets = [];
  #changed;

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = changed;
  }

  /** @returns {string[][]} */
  pairs() {
    return [...this.answers].flatMap(([option, all]) => all.map((value) => [option, value]));
  }

  /** @type {(option: Option, values?: string[]) => void} */
  #answer(option, values) {
    // Another sheet has other columns.
    if (option === "sheet") this.answers.clear();
    for (const rival of RIVALS.find((group) => group.includes(option)) ?? [option])
      this.answers.delete(rival);
    if (values) this.answers.set(option, values);
    this.#changed();
  }

  /**
   * @param {Option} option
   * @param {string | null} [guess] What the service took. Absent if it took nothing.
   * @param {string[]} [likely]
   * @returns {HTMLElement}
   */
  #control(option, guess, likely = []) {
    if (option === "history") {
      const input = el("input", {
        type: "checkbox",
        id: option,
        checked: this.answers.has(option),
      });
      input.onchange = () => this.#answer(option, input.checked ? ["true"] : undefined);
      return tick(input, LABELS.history);
    }
    const words = FIXED[option];
    const known = words ? Object.keys(words) : option === "sheet" ? this.#sheets : this.#columns;
    const answer = this.answers.get(option)?.join(" + ");
    const values = new Set([...likely, ...known, answer ?? guess ?? ""].filter(Boolean));
    if (MAY_BE_NONE.includes(option)) values.add("");
    const current = answer ?? guess ?? UNANSWERED;
    /** @type {[string, string][]} */
    const options = [...values].map((value) => [value, words?.[value] ?? (value || "None")]);
    if (answer !== undefined) options.push([UNANSWERED, "Leave it to copycast"]);
    else if (!values.has(current))
      options.unshift([
        current,
        guess === undefined ? "Choose…" : words ? "As in the file" : "None",
      ]);
    const control = Object.assign(select(options, current), { id: option });
    control.onchange = () =>
      this.#answer(option, control.value === UNANSWERED ? undefined : [control.value]);
    return field(LABELS[option], control);
  }

  /** Every choice behind a file that could be read, whether guessed or answered. */
  choices(/** @type {Api["Audit"]} */ audit) {
    const { columns, date_order: order, encoding, sheet } = audit;
    if (!columns) return [];
    this.#columns = columns.all;
    this.#sheets = audit.sheets ?? this.#sheets;
    const outcome = OUTCOME.find((option) => this.answers.has(option)) ?? "outcome_column";
    /** @type {(option: Option, applies: unknown, guess?: string | null) => Child} */
    const optional = (option, applies, guess = null) =>
      (Boolean(applies) || this.answers.has(option)) && this.#control(option, guess);
    return [
      box(
        "fields",
        optional("sheet", this.#sheets.length > 1, sheet),
        this.#control("text_column", columns.text),
        this.#control(outcome, columns.clicks ?? columns.rate ?? columns.amount),
        this.#control("impressions_column", columns.impressions ?? ""),
        this.#control("date_column", columns.date ?? ""),
        this.#control("package_column", columns.package.join(" + ") || null),
        optional("list_column", audit.sends, columns.list ?? ""),
        optional("rate_unit", columns.rate),
        optional("date_order", order, order),
        optional("encoding", encoding && encoding !== "UTF-8", encoding?.toLowerCase()),
      ),
      optional("history", audit.packages),
    ];
  }

  /** The open questions, and then the answers so far, which can be changed too. */
  questions(/** @type {Api["Question"][]} */ questions) {
    const about = (/** @type {string} */ end) => questions.find(({ field }) => field.endsWith(end));
    this.#columns = about("_column")?.choices ?? this.#columns;
    this.#sheets = about("sheet")?.choices ?? this.#sheets;
    const drawn = new Set();
    /** @type {(option: Option, likely?: string[]) => Child} */
    const once = (option, likely) =>
      !drawn.has(LABELS[option]) &&
      drawn.add(LABELS[option]) &&
      this.#control(option, undefined, likely);
    /** @type {(question: Api["Question"]) => Child[]} */
    const ask = ({ field: option, problem, row: number, likely, alternatives }) => [
      ...(number
        ? [
            warning(sentence(`Row ${number}: ${problem}`)),
            soft("Correct the file and choose it again, or change how it is read."),
          ]
        : [el("h3", {}, QUESTIONS[option]), soft(sentence(problem))]),
      alternatives.length > 0 && hint("Any one of these settles it."),
      row(
        once(option, likely),
        ...alternatives.map((other) => once(other)),
        option === "text_column" &&
          likely.length > 1 &&
          button("Join them into one headline", () => this.#answer(option, likely)),
      ),
    ];
    return [
      ...questions.flatMap(ask),
      box("fields", ...[...this.answers.keys()].map((option) => once(option))),
    ];
  }
}

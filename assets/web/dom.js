/** Building the page. Strings only ever become text nodes, so users' text stays text. */

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<Omit<HTMLElementTagNameMap[K], "innerHTML" | "outerHTML">>} [properties]
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  if (children.length) fill(element, ...children);
  return element;
}

/** @type {(parent: HTMLElement, ...children: Child[]) => void} */
export const fill = (parent, ...children) =>
  parent.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));

/** @type {(...children: Child[]) => HTMLElement} */
export const soft = (...children) => el("p", { className: "soft" }, ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const row = (...children) => el("div", { className: "row" }, ...children);

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
export const card = (title, ...children) =>
  el("section", { className: "card" }, el("h2", {}, title), ...children);

/** @type {(texts: string[]) => HTMLElement[]} */
export const notes = (texts) => texts.map((text) => el("p", { className: "note" }, text));

/** @type {(name: string, control: HTMLElement) => HTMLLabelElement} */
export const field = (name, control) => el("label", {}, name, control);

/** @type {(options: [value: string, label: string][], chosen?: string) => HTMLSelectElement} */
export const select = (options, chosen) =>
  el(
    "select",
    {},
    ...options.map(([value, label]) => el("option", { value, selected: value === chosen }, label)),
  );

/** @type {(header: string[], rows: string[][]) => HTMLElement} */
export const table = (header, rows) =>
  el(
    "div",
    { className: "scroll" },
    el(
      "table",
      {},
      el("thead", {}, el("tr", {}, ...header.map((name) => el("th", { scope: "col" }, name)))),
      el(
        "tbody",
        {},
        ...rows.map((cells) => el("tr", {}, ...cells.map((cell) => el("td", {}, cell)))),
      ),
    ),
  );

/** @type {(error: unknown) => HTMLElement} */
export const failure = (error) =>
  el(
    "p",
    { className: "error", role: "alert" },
    error instanceof Error ? error.message : String(error),
  );

/**
 * A button that runs one action at a time, and shows a failure in `messages`.
 * @param {string} label
 * @param {HTMLElement} messages
 * @param {() => Promise<unknown>} act
 * @param {"primary" | ""} [className]
 * @returns {HTMLButtonElement}
 */
export function action(label, messages, act, className = "") {
  const button = el("button", { type: "button", className }, label);
  button.onclick = async () => {
    // Not `disabled`, which would take the keyboard's focus away.
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true";
    fill(messages);
    await act().catch((error) => fill(messages, failure(error)));
    button.ariaDisabled = "false";
  };
  return button;
}

/** @type {(value: number) => string} */
export const count = (value) => value.toLocaleString("en");

/** @type {(share: number | null, digits?: number) => string} */
export const percent = (share, digits = 0) =>
  share === null ? "–" : `${(100 * share).toFixed(digits)}%`;

/** @type {(amount: number) => string} */
export const usd = (amount) => `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;

/** @type {(name: string) => string} */
export const words = (name) => name.replaceAll("_", " ");

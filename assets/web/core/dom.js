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

/**
 * For what is drawn again and again: if its text is the same, selection and focus are left alone.
 * @type {(parent: HTMLElement, ...children: Child[]) => void}
 */
export function update(parent, ...children) {
  const next = el("div", {}, ...children);
  if (next.textContent !== parent.textContent) fill(parent, ...next.childNodes);
}

/** @type {(className: string, ...children: Child[]) => HTMLElement} */
export const box = (className, ...children) => el("div", { className }, ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const row = (...children) => box("row", ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const text = (...children) => el("p", {}, ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const soft = (...children) => el("p", { className: "soft" }, ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const hint = (...children) => el("p", { className: "hint" }, ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const note = (...children) => el("p", { className: "note" }, ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const warning = (...children) => el("p", { className: "warning" }, ...children);

/** @type {(texts: string[]) => HTMLElement[]} */
export const warnings = (texts) => texts.map((words) => warning(words));

/** @type {(words: string) => HTMLElement} */
export const badge = (words) => el("span", { className: "badge" }, words);

/** A number with its unit or range, which must stay on one line. */
export const figure = (/** @type {string} */ words) => el("span", { className: "figure" }, words);

/** @type {(href: string, label: string, className?: string) => HTMLAnchorElement} */
export const link = (href, label, className = "") => el("a", { href, className }, label);

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
export const card = (title, ...children) =>
  el("section", { className: "card" }, el("h2", {}, title), ...children);

/** @type {(summary: string, ...children: Child[]) => HTMLDetailsElement} */
export const details = (summary, ...children) =>
  el("details", {}, el("summary", {}, summary), ...children);

/** @type {(title: string, more?: { above?: Child, below?: Child, actions?: Child[] }) => HTMLElement} */
export const heading = (title, { above, below, actions = [] } = {}) =>
  box(
    "heading",
    box("title", above && hint(above), el("h1", {}, title), below && soft(below)),
    actions.some(Boolean) && row(...actions),
  );

/** @type {(all: ([value: string, label: string] | false)[]) => HTMLElement} */
export const figures = (all) =>
  box(
    "figures",
    ...all.map((one) => one && el("div", {}, el("b", {}, one[0]), el("small", {}, one[1]))),
  );

/** A bar beside a figure that says the same. */
export const bar = (/** @type {number} */ value) => el("progress", { value, ariaHidden: "true" });

/**
 * On a phone, a table of the layout `stacked` gives each row a block, and any other scrolls.
 * @param {string} name
 * @param {string[]} header
 * @param {Child[][]} rows
 * @param {"stacked" | "scrolling"} [layout]
 * @returns {HTMLElement}
 */
export function table(name, header, rows, layout = "stacked") {
  /** @type {(content: Child, column: number) => HTMLElement} */
  const cell = (content, column) => {
    const element = el("td", {}, content);
    element.dataset.label = header[column];
    return element;
  };
  return el(
    "div",
    { className: layout, ...(layout === "scrolling" && { tabIndex: 0, role: "group" }) },
    el(
      "table",
      { ariaLabel: name },
      el("thead", {}, el("tr", {}, ...header.map((label) => el("th", { scope: "col" }, label)))),
      el("tbody", {}, ...rows.map((cells) => el("tr", {}, ...cells.map(cell)))),
    ),
  );
}

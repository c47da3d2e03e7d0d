/** Fields, buttons, forms and dialogs. */

/** @import { Child } from "./dom.js" */
import { Unreachable, send } from "./api.js";
import { box, el, fill, hint, row, text } from "./dom.js";
import { failure } from "./errors.js";
import { watchForReturn } from "./poll.js";

let lastId = 0;

/** @type {(label: string, control: HTMLElement, help?: Child) => HTMLElement} */
export function field(label, control, help) {
  control.id ||= `field-${++lastId}`;
  const described = help && Object.assign(hint(help), { id: `${control.id}-help` });
  if (described) control.setAttribute("aria-describedby", described.id);
  return box("field", el("label", { htmlFor: control.id }, label), control, described);
}

/** @type {(input: HTMLInputElement, label: string) => HTMLElement} */
export const tick = (input, label) => el("label", { className: "tick" }, input, label);

/** @typedef {[value: string, label: string]} Option */

/** @type {(control: HTMLSelectElement, options: Option[], chosen?: string) => HTMLSelectElement} */
export function setOptions(control, options, chosen) {
  /** @type {(option: Option) => HTMLElement} */
  const option = ([value, label]) => el("option", { value, selected: value === chosen }, label);
  fill(control, ...options.map(option));
  return control;
}

/** @type {(options: Option[], chosen?: string) => HTMLSelectElement} */
export const select = (options, chosen) => setOptions(el("select"), options, chosen);

/** @type {(min: number, value?: number | null, step?: string) => HTMLInputElement} */
export const numberInput = (min, value, step = "1") =>
  el("input", { type: "number", min: String(min), step, value: String(value ?? "") });

/** @type {(input: HTMLInputElement) => number | undefined} */
export const numberIn = (input) => (input.value ? input.valueAsNumber : undefined);

/** @type {(label: string, onclick: () => void, className?: string) => HTMLButtonElement} */
export const button = (label, onclick, className = "") =>
  el("button", { type: "button", className, onclick }, label);

/**
 * Runs a button's work, once at a time, and shows a failure in `messages`.
 * @type {(pressed: HTMLElement, messages: HTMLElement, work: () => Promise<unknown>) => Promise<void>}
 */
async function attempt(pressed, messages, work) {
  // Not `disabled`, which would take the keyboard's focus away.
  if (pressed.ariaDisabled === "true") return;
  pressed.ariaDisabled = "true";
  fill(messages);
  try {
    await work();
  } catch (error) {
    fill(messages, failure(error));
    messages.scrollIntoView({ block: "nearest" });
    if (error instanceof Unreachable) watchForReturn();
  }
  pressed.ariaDisabled = null;
}

/** @type {(label: string, messages: HTMLElement, work: () => Promise<unknown>, className?: string) => HTMLButtonElement} */
export function action(label, messages, work, className) {
  const self = button(label, () => void attempt(self, messages, work), className);
  return self;
}

/** @type {(label: string, className?: string) => HTMLButtonElement} */
export const submit = (label, className = "primary") =>
  el("button", { type: "submit", className }, label);

/**
 * A form that does `work` when it is sent, and shows a failure at its end.
 * @type {(work: () => Promise<unknown>, ...children: Child[]) => HTMLFormElement}
 */
export function form(work, ...children) {
  const messages = el("div");
  const self = el("form", {}, ...children, messages);
  self.addEventListener("input", () => fill(messages));
  self.onsubmit = (event) => {
    event.preventDefault();
    void attempt(self.querySelector("[type=submit]") ?? self, messages, work);
  };
  return self;
}

/**
 * Opens a form over the page. It closes once `work` is done, and asks before it drops edits.
 * @param {{ title: string, confirm: HTMLButtonElement, dismiss: string, work: () => Promise<unknown>, isEdited?: () => boolean }} parts
 * @param {Child[]} children
 * @returns {HTMLDialogElement}
 */
export function openDialog({ title, confirm, dismiss, work, isEdited }, ...children) {
  const dialog = el("dialog", { ariaLabel: title, onclose: () => dialog.remove() });
  const finish = () => work().then(() => dialog.close());
  /** @type {(event?: Event) => void} */
  const leave = (event) => {
    event?.preventDefault();
    if (!isEdited?.() || window.confirm("Close without saving your changes?")) dialog.close();
  };
  dialog.oncancel = leave;
  // Browsers do not let a second `cancel` in a row be stopped, so the key is taken first.
  dialog.onkeydown = (event) => {
    if (event.key === "Escape") leave(event);
  };
  const buttons = row(button(dismiss, leave), confirm);
  fill(dialog, form(finish, el("h2", {}, title), ...children, buttons));
  document.querySelector("main")?.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * @param {string} label
 * @param {{ goes: string, stays: string }} effects
 * @param {() => Promise<unknown>} work
 * @returns {HTMLButtonElement}
 */
export function deleteButton(label, { goes, stays }, work) {
  const ask = () =>
    openDialog(
      { title: `${label}?`, confirm: submit("Delete", "danger"), dismiss: "Keep it", work },
      text(el("b", {}, "What goes: "), goes),
      text(el("b", {}, "What stays: "), stays),
      hint("This cannot be undone."),
    );
  return button(label, ask, "quiet");
}

/**
 * A plain link could not carry the API key, so the file is fetched first.
 * @type {(label: string, messages: HTMLElement, path: string, fileName: string) => HTMLButtonElement}
 */
export const downloadButton = (label, messages, path, fileName) =>
  action(label, messages, async () => {
    const href = URL.createObjectURL(await send(path));
    el("a", { href, download: fileName }).click();
  });

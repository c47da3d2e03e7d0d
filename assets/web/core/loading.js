/** Parts of a screen that arrive after the rest. */

/** @import { Page } from "./api.js" */
/** @import { Child } from "./dom.js" */
import { getPage } from "./api.js";
import { action } from "./controls.js";
import { el, fill, link, row, soft } from "./dom.js";
import { failure } from "./errors.js";
import { poll } from "./poll.js";

/** @type {(place: HTMLElement) => (error: unknown) => void} */
export const failIn = (place) => (error) => fill(place, failure(error));

/** @type {(signal: AbortSignal, load: () => Promise<Child[]>) => HTMLElement} */
export function later(signal, load) {
  const place = el("div", { ariaBusy: "true" }, soft("Loading…"));
  poll(signal, load, (children) => fill(place, ...children))
    .catch(failIn(place))
    .finally(() => (place.ariaBusy = null));
  return place;
}

/** @type {(address: string, name: string, detail: string) => HTMLElement} */
export const item = (address, name, detail) =>
  el("li", {}, link(address, name), el("small", {}, detail));

const ITEMS_AT_ONCE = 8;

/**
 * A list of the API, a few items at a time.
 * @template T
 * @param {AbortSignal} signal
 * @param {string} path
 * @param {string} whenEmpty
 * @param {(value: T) => HTMLElement | false} toItem Returns false for one to leave out.
 * @returns {HTMLElement}
 */
export function pagedList(signal, path, whenEmpty, toItem) {
  const [items, messages] = [el("ul", { className: "items" }), el("div")];
  const more = row(action("Show more", messages, loadMore));
  /** @type {string | null | undefined} */
  let cursor;
  async function loadMore() {
    const wanted = items.childElementCount + ITEMS_AT_ONCE;
    // Where many are left out, the pages grow.
    for (let limit = ITEMS_AT_ONCE; ; limit = Math.min(2 * limit, 200)) {
      /** @type {Page<T>} */
      const page = await getPage(path, cursor, limit);
      items.append(...page.data.map(toItem).filter((made) => made !== false));
      cursor = page.next_cursor;
      more.hidden = !cursor;
      if (!cursor || items.childElementCount >= wanted) return;
    }
  }
  return later(signal, async () => {
    await loadMore();
    return items.childElementCount ? [items, more, messages] : [soft(whenEmpty)];
  });
}

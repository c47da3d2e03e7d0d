/** The page's addresses, and moving between them. */

/** @import { Child } from "./dom.js" */

/**
 * @typedef {object} Visit
 * @property {AbortSignal} signal Ends when the user leaves the screen.
 * @property {string} id The id in the address, if it has one.
 * @property {URLSearchParams} query
 */
/** @typedef {(visit: Visit) => Promise<Child[]>} Screen */

/** @type {(prefix: string, suffix?: string) => (id: string) => string} */
const withId =
  (prefix, suffix = "") =>
  (id) =>
    `#/${prefix}/${id}${suffix}`;

export const to = {
  rank: "#/",
  ranking: withId("rankings"),
  audiences: "#/audiences",
  newAudience: "#/audiences/new",
  audience: withId("audiences"),
  addExport: withId("audiences", "/add"),
  newCheck: withId("audiences", "/check"),
  check: withId("checks"),
  report: withId("reports"),
  liveTest: withId("live-tests"),
  history: "#/history",
};

/** @type {Child[]} */
let messages = [];

/**
 * Opens an address, or draws the present one again, with messages about what has just happened.
 * @type {(address: string, ...said: Child[]) => void}
 */
export function go(address, ...said) {
  messages = said;
  if (address === location.hash) dispatchEvent(new Event("hashchange"));
  else location.hash = address;
}

/** @type {() => Child[]} */
export const takeMessages = () => messages.splice(0);

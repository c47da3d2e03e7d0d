/** Chooses the screen from the address. */

/** @import { Child } from "./core/dom.js" */
/** @import { Screen } from "./core/route.js" */
import { audienceScreen } from "./audiences/home.js";
import { audiencesScreen } from "./audiences/list.js";
import { checkScreen } from "./checks/check.js";
import { newCheckScreen } from "./checks/form.js";
import { reportScreen } from "./checks/report.js";
import { fill, heading, link, soft } from "./core/dom.js";
import { Mistake, failure } from "./core/errors.js";
import { apiKey, forgetAll } from "./core/memory.js";
import { poll, turns } from "./core/poll.js";
import { go, takeMessages, to } from "./core/route.js";
import { addExportScreen, newAudienceScreen } from "./files/upload.js";
import { historyScreen } from "./history.js";
import { liveTestScreen } from "./live/test.js";
import { rankScreen } from "./rank/rank.js";
import { signInParts } from "./sign-in.js";

const ID = "([\\w-]+)";

/** @type {[address: string, screen: Screen, tab: string][]} */
const ROUTES = [
  [to.rank, rankScreen, to.rank],
  [to.ranking(ID), rankScreen, to.rank],
  [to.audiences, audiencesScreen, to.audiences],
  [to.newAudience, newAudienceScreen, to.audiences],
  [to.audience(ID), audienceScreen, to.audiences],
  [to.addExport(ID), addExportScreen, to.audiences],
  [to.newCheck(ID), newCheckScreen, to.audiences],
  [to.check(ID), checkScreen, to.audiences],
  [to.report(ID), reportScreen, to.audiences],
  [to.liveTest(ID), liveTestScreen, to.audiences],
  [to.history, historyScreen, to.history],
];

/** @type {Screen} */
const nowhere = () => Promise.reject(new Mistake("There is nothing at this address."));

const [main, signOut] = /** @type {HTMLElement[]} */ (
  ["main", "#sign-out"].map((selector) => document.querySelector(selector))
);
const nextVisit = turns(new AbortController().signal);

/** @type {(...children: Child[]) => void} */
function draw(...children) {
  fill(main, ...children);
  main.ariaBusy = null;
  const title = main.querySelector("h1")?.textContent;
  if (title) document.title = `${title} · copycast`;
  const first = main.querySelector("[autofocus]");
  (first instanceof HTMLElement ? first : main).focus({ preventScroll: true });
}

/** @returns {void} */
function show() {
  const [path, search] = (location.hash || to.rank).split("?");
  const match = (/** @type {string} */ address) => new RegExp(`^${address}$`).exec(path);
  const [address, screen, tab] = ROUTES.find(([known]) => match(known)) ?? ["", nowhere, ""];
  for (const one of document.querySelectorAll("#page nav a"))
    one.ariaCurrent = one.getAttribute("href") === tab ? "page" : null;
  signOut.hidden = !apiKey.get();
  fill(main);
  main.ariaBusy = "true";
  const signal = nextVisit();
  const visit = { signal, id: match(address)?.[1] ?? "", query: new URLSearchParams(search) };
  const messages = takeMessages();
  poll(
    signal,
    () => screen(visit),
    ([top, ...rest]) => draw(top, ...messages, ...rest),
  ).catch((error) =>
    draw(
      heading("This cannot be shown"),
      failure(error),
      soft("Go to ", link(to.audiences, "Audiences"), " or ", link(to.history, "History"), "."),
    ),
  );
}

signOut.onclick = () => {
  forgetAll();
  go(to.rank);
};
addEventListener("unauthorized", () => {
  nextVisit();
  signOut.hidden = true;
  // Several requests may be refused at once, and what is being typed must stay.
  if (!main.querySelector("[type=password]")) draw(...signInParts(show));
});
addEventListener("hashchange", show);
show();

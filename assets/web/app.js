/** Chooses the view from the address, and signs in when the service asks for a key. */

import { rememberKey } from "./api.js";
import { datasetView } from "./dataset.js";
import { card, el, failure, field, fill, row, soft } from "./dom.js";
import { historyView } from "./history.js";
import { jobView, rankerView } from "./job.js";
import { rankView } from "./rank.js";
import { uploadView } from "./upload.js";

/** @typedef {(view: HTMLElement, id: string) => Promise<void>} View */

/** @type {Map<string, [view: View, tab: string]>} */
const views = new Map([
  ["", [(view) => rankView(view, {}), "#/"]],
  ["rankings", [(view, rankingId) => rankView(view, { rankingId }), "#/"]],
  ["with", [(view, rankerId) => rankView(view, { rankerId }), "#/"]],
  ["upload", [uploadView, "#/upload"]],
  ["datasets", [datasetView, "#/upload"]],
  ["jobs", [jobView, "#/history"]],
  ["rankers", [rankerView, "#/history"]],
  ["history", [historyView, "#/history"]],
]);
const main = /** @type {HTMLElement} */ (document.querySelector("main"));

/** @returns {Promise<void>} */
async function show() {
  const [, name = "", id = ""] = location.hash.split("/");
  const [render, tab] = views.get(name) ?? [historyView, "#/history"];
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === tab ? "page" : null;
  }
  // Each view gets its own element, so one that finishes late draws where nobody sees it.
  const view = el("div");
  fill(main, view);
  main.focus({ preventScroll: true });
  await render(view, encodeURIComponent(id)).catch((error) =>
    fill(
      view,
      failure(error),
      soft("Reload to try again, or go to ", el("a", { href: "#/history" }, "your history"), "."),
    ),
  );
}

/** @returns {void} */
function signIn() {
  const key = el("input", {
    type: "password",
    required: true,
    autocomplete: "current-password",
    pattern: " *[!-~]+ *",
  });
  const form = el(
    "form",
    {},
    row(field("API key", key), el("button", { className: "primary" }, "Sign in")),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    rememberKey(key.value.trim());
    void show();
  };
  fill(
    main,
    card(
      "Sign in",
      soft(
        "This service needs an API key. Whoever runs it can make one with “copycast keys create”. It is kept until you close this tab.",
      ),
      sessionStorage.getItem("key") &&
        failure("That key was not accepted. It may have been revoked."),
      form,
    ),
  );
  key.focus();
}

addEventListener("hashchange", show);
addEventListener("unauthorized", signIn);
void show();

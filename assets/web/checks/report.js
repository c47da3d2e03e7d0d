/** A check's report, at an address that works after signing in. */

/** @import { Screen } from "../core/route.js" */
import { send } from "../core/api.js";
import { button, downloadButton } from "../core/controls.js";
import { el, link } from "../core/dom.js";
import { to } from "../core/route.js";

/**
 * The report is a whole document with its own style, so it takes the page's place until the user
 * leaves. That way it looks and prints as the saved file does.
 * @type {(signal: AbortSignal, report: Document, toolbar: HTMLElement) => void}
 */
function takeOver(signal, report, toolbar) {
  const [style, page] = document.querySelectorAll("#style, #page");
  const parts = [...report.querySelectorAll("head style"), toolbar, ...report.body.children];
  const showPage = (/** @type {boolean} */ isShown) => {
    page.toggleAttribute("hidden", !isShown);
    style.setAttribute("media", isShown ? "all" : "not all");
  };
  showPage(false);
  document.body.append(...parts);
  document.title = report.title;
  signal.addEventListener("abort", () => {
    for (const part of parts) part.remove();
    showPage(true);
  });
}

/** @type {Screen} */
export async function reportScreen({ signal, id }) {
  const path = `jobs/${id}/report`;
  const report = new DOMParser().parseFromString(await (await send(path)).text(), "text/html");
  const messages = el("div");
  const toolbar = el(
    "nav",
    { id: "report-toolbar", ariaLabel: "Report" },
    link(to.check(id), "← The check"),
    el("span", {}, "To share this report, send its address."),
    button("Print", () => print()),
    downloadButton("Save", messages, path, "copycast-report.html"),
    messages,
  );
  if (!signal.aborted) takeOver(signal, report, toolbar);
  return [];
}

/** Where files are dropped or chosen. */

import { box, el, hint } from "../core/dom.js";

/** @type {(take: (files: File[]) => void) => HTMLElement} */
export function dropZone(take) {
  const input = el("input", { type: "file", multiple: true });
  const zone = box(
    "drop",
    el("label", {}, input, el("b", {}, "Drop files here"), ", or choose them"),
    hint("CSV, TSV, Excel or JSON, with a row for each send or each headline of an A/B test."),
  );
  input.onchange = () => {
    const files = [...(input.files ?? [])];
    // Otherwise the same file, once corrected, would count as no change.
    input.value = "";
    if (files.length) take(files);
  };
  zone.ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("over");
  };
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    if (event.dataTransfer?.files.length) take([...event.dataTransfer.files]);
  };
  return zone;
}

/** The replies that a job could not use. */

/** @import { Api } from "../core/api.js" */
import { details, el, text } from "../core/dom.js";
import { dotted } from "../core/format.js";
import { pagedList } from "../core/loading.js";

/** @type {Record<Api["Flaw"], string>} */
const FLAWS = {
  empty: "The reply was empty",
  refused: "The model refused",
  cut_off: "The reply was cut off",
  malformed: "The reply held no score",
  out_of_range: "The score was out of range",
  rejected: "The provider rejected the request",
  missing: "The column has no value",
  seen_in_training: "The ranker was trained on this story",
  ranker_gone: "The ranker has been deleted",
  too_long: "The headline is too long",
};

/** @type {(observation: Api["NamedObservation"]) => HTMLElement | false} */
const failed = ({ flaw, text: headline, predictor_name: name, persona_id: persona, reply }) =>
  flaw
    ? el(
        "li",
        { className: "reply" },
        text(headline),
        el("small", {}, dotted([FLAWS[flaw], name, persona])),
        reply && el("pre", {}, reply),
      )
    : false;

/** They are read each time that it is opened. */
export function failedReplies(/** @type {AbortSignal} */ signal, /** @type {string} */ jobId) {
  const place = el("div");
  const self = details("Answers that could not be used", place);
  self.ontoggle = () => {
    if (self.open)
      place.replaceChildren(
        pagedList(signal, `jobs/${jobId}/observations?failed=true`, "None so far.", failed),
      );
  };
  return self;
}

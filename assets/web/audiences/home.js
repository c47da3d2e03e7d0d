/** An audience's home: its ranker, what works for it, its live tests, its data and its checks. */

/** @import { Api } from "../core/api.js" */
/** @import { Child } from "../core/dom.js" */
/** @import { Screen } from "../core/route.js" */
/** @import { Audience } from "./audience.js" */
import { checkList } from "../checks/list.js";
import { get, patch, remove } from "../core/api.js";
import {
  button,
  deleteButton,
  field,
  numberIn,
  numberInput,
  openDialog,
  submit,
} from "../core/controls.js";
import { card, el, heading, hint, link, row, soft, text } from "../core/dom.js";
import { LABELS } from "../core/errors.js";
import { capital, counted, listed } from "../core/format.js";
import { later } from "../core/loading.js";
import { chosenAudience } from "../core/memory.js";
import { go, to } from "../core/route.js";
import { liveTestsCard } from "../live/list.js";
import { encoderTable } from "../predictors/encoders.js";
import { UPWORTHY, audienceIn, loadAudiences, sendsAndTests } from "./audience.js";
import { auditParts } from "./audit.js";
import { rankerCard } from "./rankers.js";

/** @type {(id: string) => Promise<Child[]>} */
async function patterns(id) {
  /** @type {Api["Patterns"]} */
  const found = await get(`datasets/${id}/patterns`);
  /** @type {(pattern: Api["Pattern"]) => HTMLElement} */
  const finding = ({ summary, examples }) =>
    el("li", {}, text(summary), hint(examples.map((example) => `“${example}”`).join(" · ")));
  return [
    soft(found.summary),
    found.patterns.length > 0 &&
      el("ul", { className: "findings" }, ...found.patterns.map(finding)),
  ];
}

/** @type {(id: string, dataset: Api["Dataset"]) => void} */
function openSettings(id, { name: stored, audit }) {
  const name = el("input", { value: stored, required: true });
  const minimum = numberInput(1, audit.min_impressions);
  const work = async () => {
    // Sending the same minimum again would stop it from following later exports.
    const changed = numberIn(minimum) === audit.min_impressions ? undefined : numberIn(minimum);
    await patch(`datasets/${id}`, { name: name.value, min_impressions: changed });
    go(to.audience(id));
  };
  openDialog(
    { title: "Settings", confirm: submit("Save"), dismiss: "Cancel", work },
    field(LABELS.name, name),
    field(LABELS.min_impressions, minimum, "Checks leave out what is smaller. Training uses all."),
  );
}

/** @type {(audience: Audience) => HTMLElement} */
function deletion({ id, name, dataset, rankers }) {
  const goes = listed([
    ...(dataset ? [`the ${sendsAndTests(dataset.audit.sends, dataset.audit.packages)}`] : []),
    ...(rankers.length ? [`the ${counted(rankers.length, "ranker version")}`] : []),
  ]);
  const stays =
    "Its rankings, live tests and checks, under History. Each check keeps its own copy of the " +
    "headlines and results until you delete it.";
  return deleteButton(
    "Delete this audience",
    { goes: `${capital(goes)} of ${name}.`, stays },
    async () => {
      // Shortened as it goes, so that a second try goes on where a failed one stopped.
      while (rankers.length) await remove(`rankers/${rankers[0].id}`).then(() => rankers.shift());
      if (dataset) await remove(`datasets/${id}`);
      go(to.audiences);
    },
  );
}

/** @type {(signal: AbortSignal) => HTMLElement} */
const builtInCard = (signal) =>
  card(
    "The built-in ranker",
    text(
      "It learned from the A/B tests that Upworthy ran in 2013–15. On other audiences it has done little better than a coin, so its odds are cautious. ",
      link(to.newAudience, "Add your own results"),
      " to get a ranker for your readers.",
    ),
    encoderTable(signal),
    hint("An encoder reads the headlines for a ranker. Each is downloaded once, at its first use."),
  );

/** @type {Screen} */
export async function audienceScreen({ signal, id }) {
  const audience = audienceIn(await loadAudiences(), id);
  const { dataset } = audience;
  const rank = () => {
    chosenAudience.set(id);
    go(to.rank);
  };
  const top = heading(audience.name, {
    above: link(to.audiences, "Audiences"),
    actions: [
      dataset && link(to.addExport(id), "Add a newer export and retrain", "button"),
      button("Rank headlines", rank, "primary"),
    ],
  });
  if (audience === UPWORTHY) return [top, builtInCard(signal), liveTestsCard(signal, audience)];
  return [
    top,
    rankerCard(signal, audience),
    dataset &&
      card(
        "What works for these readers",
        later(signal, () => patterns(id)),
      ),
    liveTestsCard(signal, audience),
    dataset && card("Its data", ...auditParts(dataset.audit)),
    card(
      "Checks",
      soft(
        "A check shows how well a model, personas or another tool would have predicted these results.",
      ),
      checkList(signal, id),
      dataset && row(link(to.newCheck(id), "New check", "button")),
    ),
    row(
      dataset && button("Settings", () => openSettings(id, dataset), "quiet"),
      deletion(audience),
    ),
  ];
}

/** Past rankings, datasets, jobs and rankers. */

/** @import { Api } from "./api.js" */
import { get } from "./api.js";
import { action, card, count, el, fill, row, soft } from "./dom.js";

/** @type {(view: HTMLElement) => Promise<void>} */
export async function historyView(view) {
  const uploadLink = () => el("a", { href: "#/upload" }, "Upload your tests");
  const cards = await Promise.all([
    list(
      "Rankings",
      "rankings",
      "",
      [el("a", { href: "#/" }, "Rank some headlines"), ", and they will be here."],
      (/** @type {Api["Ranking"]} */ ranking) => [
        ranking.variants[0]?.text ?? `A ranking that is ${ranking.status}`,
        ranking.predictor.ranker_name ?? ranking.predictor.name,
      ],
    ),
    list(
      "Datasets",
      "datasets",
      "",
      [uploadLink(), " to add one."],
      (/** @type {Api["Dataset"]} */ dataset) => [
        dataset.name,
        `${count(dataset.audit.packages)} tests`,
      ],
    ),
    list(
      "Checks",
      "jobs",
      "&kind=evaluation",
      [uploadLink(), ", then run a check on them."],
      (/** @type {Api["Job"]} */ job) => [
        `${job.spec.predictors.map(({ name }) => name).join(", ")} on ${job.spec.dataset?.name}`,
        job.status,
      ],
    ),
    list(
      "Your rankers",
      "rankers",
      "",
      [uploadLink(), ", then train one on them."],
      (/** @type {Api["Ranker"]} */ ranker) => [ranker.name, ranker.status],
    ),
  ]);
  fill(view, el("h1", {}, "History"), ...cards);
}

/**
 * @template {{ id?: string | null, created_at: string }} T
 * @param {string} title
 * @param {string} resource
 * @param {string} filter
 * @param {(Node | string)[]} whenEmpty
 * @param {(item: T) => [name: string, detail: string]} describe
 * @returns {Promise<HTMLElement>}
 */
async function list(title, resource, filter, whenEmpty, describe) {
  const [items, messages] = [el("ul", { className: "items" }), el("div")];
  const more = row(action("Show more", messages, load));
  let cursor = "";
  async function load() {
    /** @type {{ data: T[], next_cursor: string | null }} */
    const page = await get(`${resource}?limit=8${filter}${cursor}`);
    for (const item of page.data) {
      const [name, detail] = describe(item);
      const when = new Date(item.created_at).toLocaleString([], {
        dateStyle: "medium",
        timeStyle: "short",
      });
      items.append(
        el(
          "li",
          {},
          el("a", { href: `#/${resource}/${item.id}` }, name),
          el("small", {}, `${detail} · ${when}`),
        ),
      );
    }
    cursor = `&cursor=${page.next_cursor}`;
    more.hidden = !page.next_cursor;
  }
  await load();
  return card(
    title,
    items.childElementCount ? items : soft("None yet. ", ...whenEmpty),
    more,
    messages,
  );
}

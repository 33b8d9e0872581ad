// What is new in a collection: its digests, its schedule, its alerts, and where digests are sent.

import { mayActAs } from "../api.js";
import { card, empty, heading, linkButton, problem, waiting } from "../kit/blocks.js";
import { button, complain, explain, field, form, iconButton, input, select, submit, toast } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { reload, withQuery } from "../kit/router.js";
import { moment } from "../kit/wording.js";
import { delivery } from "../parts/delivery.js";
import { digestCard } from "../parts/digest.js";
import { isActive } from "../parts/jobs.js";
import { forBrowsers } from "../parts/remedies.js";

const PAGE = 10;
const INTERVALS = { "": "Never", "1h": "Every hour", "6h": "Every 6 hours", "1d": "Every day", "1w": "Every week" };

export default async function watch({ collection, params, query }) {
  if (params.id) return oneDigest(collection, params.id);
  const [settings, digests, [last], alerts, crawl] = await Promise.all([
    collection.get("/watch"),
    collection.get("/digests", { limit: PAGE + 1, before: query.get("before") }),
    collection.get("/digests", { limit: 1, all: true }),
    collection.get("/alerts"),
    collection.get("/crawl"),
  ]);
  const progress = h("div");
  async function followed(job) {
    fill(progress, h(".row", waiting("Checking…"), h("a", { href: collection.page("/crawl") }, "Follow or stop it")));
    while (isActive(job)) job = await collection.get(`/jobs/${job.id}`, { wait: 10 });
    await reload();
  }
  if (crawl.job?.kind === "refresh" && isActive(crawl.job))
    followed(crawl.job).catch((error) => explain(progress, error));
  const now = async () => followed(await collection.post("/watch/turn"));
  const older = digests.length > PAGE && withQuery(collection.page("/watch"), { before: digests[PAGE - 1].id });
  const main = h(
    ".stack.wide",
    progress,
    hindrance(collection, settings, crawl),
    digests.slice(0, PAGE).map((digest) => digestCard(collection, digest)),
    !digests.length && empty("bell", "No news yet", "Each check that finds something leaves a digest here."),
    older && h(".row", linkButton(older, null, "Older digests")),
  );
  const side = h(
    "aside.stack",
    { "aria-label": "Settings for watching" },
    mayActAs("editor") && card("Schedule", schedule(collection, settings)),
    card("Alerts", savedSearches(collection, alerts)),
    delivery(collection, settings),
  );
  const top = heading("Watch", lead(settings, last), mayActAs("editor") && button("Check now", now));
  return { title: "Watch", content: h(".stack.wide", top, h(".with-side", main, side)) };
}

async function oneDigest(collection, id) {
  const digest = await collection.get(`/digests/${encodeURIComponent(id)}`);
  const title = `Digest ${digest.id}`;
  const top = heading(title, null, linkButton(collection.page("/watch"), "bell", "All digests"));
  return { title, content: h(".narrow.stack.wide", top, digestCard(collection, digest, 50)) };
}

function lead({ next_turn }, last) {
  const before = last ? `Last checked on ${moment(last.ended_at)}${last.is_quiet ? ", with no news" : ""}. ` : "";
  return before + (next_turn ? `The next check is on ${moment(next_turn)}.` : "No check is scheduled.");
}

function hindrance(collection, { every }, { phase, job }) {
  if (phase === "failed" && job.kind === "refresh") return problem(`The last check failed. ${forBrowsers(job.error)}`);
  const link = h("a", { href: collection.page("/crawl") }, "Resume or stop it");
  return every && phase === "paused" && h("p.notice", "No check starts while a crawl is paused. ", link, ".");
}

function schedule(collection, settings) {
  const own = settings.every && !INTERVALS[settings.every] ? { [settings.every]: `Every ${settings.every}` } : {};
  async function save({ every, max_pages }) {
    await collection.put("/watch", { every: every || null, max_pages: Number(max_pages) });
    toast(every ? "The schedule is saved." : "The collection is no longer checked.");
    await reload();
  }
  const pages = input("max_pages", { type: "number", min: 1, required: true, value: settings.max_pages });
  return form(
    save,
    field("Check for news", select("every", Object.entries({ ...INTERVALS, ...own }), settings.every ?? "")),
    field("Pages to ask for each time", pages),
    h(".row", submit("Save")),
  );
}

function savedSearches(collection, alerts) {
  const remove = ({ id }) => collection.delete(`/alerts/${id}`).then(reload, complain);
  const line = (alert) =>
    h(
      "li.row.tight",
      h("a.grow", { href: withQuery(collection.page(), { q: alert.query }), dir: "auto" }, alert.query),
      mayActAs("editor") && iconButton("close", `Remove the alert ${alert.query}`, () => remove(alert)),
    );
  const add = ({ query }) => collection.post("/alerts", { query }).then(reload);
  const words = input("query", { required: true, maxlength: 4000, "data-key": "alert" });
  return [
    h("p.faint.small", "A saved search reports the documents that newly have its words."),
    h("ul.lines", alerts.map(line)),
    mayActAs("editor") &&
      form(add, field("Search to save", words, "Join words with AND if all must be there."), h(".row", submit("Add"))),
  ];
}

// A crawl as it runs, and as it ended.

import { mayActAs } from "../api.js";
import { card, empty, figures, heading, linkButton, problem, waiting } from "../kit/blocks.js";
import { lineChart } from "../kit/charts.js";
import { ask, button } from "../kit/controls.js";
import { fill, h, redrawing } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { reload } from "../kit/router.js";
import { count, duration, number, percent } from "../kit/wording.js";
import { devices, finds, losses, sites } from "../parts/activity.js";
import { changes } from "../parts/changes.js";
import { isActive, noticesOf, stepOf } from "../parts/jobs.js";
import { keeping, namedFields } from "../parts/keeping.js";
import { lessons } from "../parts/lessons.js";
import { forBrowsers } from "../parts/remedies.js";
import { stateChip, stateMeaning } from "../parts/states.js";
import { lookingFor } from "../parts/topic.js";

const PACE = { running: 1000, idle: 5000 };
// The heading and the figures say these, and keep up with later changes.
const SHOWN_ELSEWHERE = /^(Resuming|Looking for|Indexing:)/;

export default async function crawlPage({ collection, signal }) {
  let crawl = await collection.get("/crawl");
  if (crawl.phase === "never crawled") return unstarted(collection, crawl.job);

  const places = Array.from({ length: 9 }, () => h(".stack"));
  const [top, messages, counts, checked, paired, latest, rich, lost, outage] = places;
  const chart = lineChart(() => [crawl.activity.curve], { name: "Pages fetched" }, { name: "Pages kept" });
  const [kept, fields, learned] = [
    keeping(collection, poll),
    namedFields(collection, poll),
    lessons(collection, crawl, poll),
  ];
  const act = async (route) => show(await collection.post(route));
  const draw = {
    top: redrawing(top, (shown) => header(collection, shown, act)),
    messages: redrawing(messages, ({ error, notices }) => [
      error && problem(forBrowsers(error)),
      noticesOf({ notices }),
    ]),
    counts: redrawing(counts, tallies),
    checked: redrawing(checked, (result) => result && changes(result)),
    paired: redrawing(paired, devices),
    latest: redrawing(latest, (shown) => finds(collection, shown, poll)),
    rich: redrawing(rich, sites),
    lost: losses(lost),
  };
  // On a touch screen, what was last tapped counts as hovered over for good.
  const isAiming = () => matchMedia("(hover: hover)").matches && latest.querySelector(".thumbs:hover");
  let timer;
  let shownTimes = 0;

  function show(now) {
    const { phase, status, activity, reading } = (crawl = now);
    if (phase === "never crawled") return reload();
    const isRunning = phase.startsWith("running");
    const { job, isCheck, run } = latestRun(crawl);
    shownTimes += 1;
    draw.top({ phase, state: status.state, reading, isCheck, hasPages: status.documents > 0 });
    draw.checked(isCheck && job?.result);
    draw.messages({ error: phase === "failed" && job?.error, notices: notices(job, status) });
    draw.counts({ run, queued: status.queued, total: status.kept, job: phase === "running" && job });
    draw.paired(status.devices);
    // A list that moved under the pointer would send a thumb to the wrong page.
    if (!isAiming()) draw.latest({ latest: activity.latest, isRunning });
    draw.rich(activity.sites);
    draw.lost(status, activity.losses);
    learned.element.hidden = !status.topic;
    learned.draw(status);
    kept.element.hidden = fields.actions.hidden = isRunning || !status.documents;
    if (!kept.element.hidden) kept.draw(status);
    fields.element.hidden = !status.fields.length && (kept.element.hidden || !mayActAs("editor"));
    fields.draw(status.fields);
    chart.redraw();
    return schedule(isRunning ? PACE.running : PACE.idle);
  }

  function schedule(pause) {
    clearTimeout(timer);
    if (!signal.aborted) timer = setTimeout(() => document.hidden || poll(), pause);
  }

  async function poll() {
    const before = shownTimes;
    try {
      const now = await collection.get("/crawl");
      fill(outage);
      // Pause or Resume may have answered meanwhile, with newer news.
      if (shownTimes === before) show(now);
    } catch (error) {
      fill(outage, problem(error.loggedOut ? error : `${error.message} Trying again…`));
      schedule(PACE.idle);
    }
  }

  document.addEventListener("visibilitychange", () => document.hidden || poll(), { signal });
  latest.addEventListener("pointerleave", () => show(crawl));
  show(crawl);
  const left = h(
    ".stack",
    card("Harvest", h("p.hint", "Of all crawls together, thumbs aside."), chart),
    kept.element,
    card("Sites", rich),
    fields.element,
  );
  const right = h(".stack", card("Latest finds", latest), learned.element, card("Skipped and failed", lost));
  return {
    title: "Crawl",
    content: h(
      ".stack.wide",
      top,
      outage,
      messages,
      h(".stack", h(".card", counts), checked, paired, h(".columns.top.watch", left, right)),
    ),
  };
}

/** The job, unless a run from elsewhere has come since; and the figures, which are none until the job's run begins. */
function latestRun({ phase, job, activity }) {
  const { requests, budget, kept, seconds, is_open, is_refresh } = activity;
  const updated = activity.updated_at ?? "";
  const isOpen = job && (isActive(job) || (job.state === "paused" && phase === "paused"));
  const isCheck = isOpen || phase === "failed" ? job.kind === "refresh" : is_refresh;
  const hasBegun = !isOpen || updated >= job.created_at || (is_open && is_refresh === isCheck);
  return {
    job: isOpen || job?.ended_at >= updated || (job?.state === "stopped" && updated >= job.created_at) ? job : null,
    isCheck,
    run: hasBegun
      ? { requests, budget, kept, seconds, isCheck: is_refresh }
      : { requests: 0, kept: 0, seconds: 0, isCheck },
  };
}

function notices(job, { unmatched, needs_browser }) {
  return [
    ...(job?.notices ?? []).filter((text) => !SHOWN_ELSEWHERE.test(text)),
    unmatched &&
      `“Read only this part” matched no text in ${count(unmatched, "page")}. Compare it with a page’s source.`,
    needs_browser &&
      `${count(needs_browser, "page")} needed JavaScript to show any text. Ask the server’s admin to let it render pages.`,
  ].filter(Boolean);
}

function unstarted(collection, job) {
  const advice = job
    ? "The last one was stopped before it began. What you typed is still in the form."
    : "Name a topic, choose where to start, and watch the finds come in.";
  const content = mayActAs("editor")
    ? empty("trail", "No crawl yet", advice, linkButton(collection.page("/start"), "play", "Start a crawl", "primary"))
    : empty("trail", "No crawl yet", "An editor can start one. You will be able to watch it here.");
  return { title: "Crawl", content: h(".stack.wide", heading("Crawl"), content) };
}

function header(collection, { phase, state, reading, isCheck, hasPages }, act) {
  const usual = { ended: state, paused: "interrupted" }[phase] ?? phase;
  const asCheck = {
    running: "checking",
    interrupted: "check paused",
    stopped: "check stopped",
    "no links left": "checked",
  };
  const shown = (isCheck && asCheck[usual]) || usual;
  const control = (verb, name, text, style) =>
    button([icon(name), text], () => act(`/crawl/${verb}`), { style, "data-key": "toggle" });
  const confirm = () =>
    ask(
      isCheck ? "Stop the check?" : "Stop the crawl?",
      h(
        "p",
        `Everything found so far stays, and ${isCheck ? "the next check starts afresh" : "a later crawl can go on from here"}.`,
      ),
      "Stop it",
      () => act("/crawl/stop"),
    );
  const stop = button([icon("stop"), "Stop"], confirm);
  const settings = (text, style) => linkButton(collection.page("/start"), style && "play", text, style);
  const recheck = () =>
    ask(
      "Check for changes?",
      h("p", "Every crawled page is asked for again. Changed pages get a new version, and the old one stays."),
      "Check",
      () => act("/refresh"),
    );
  const check = hasPages && button("Check for changes", recheck);
  const controls = {
    running: [control("pause", "pause", "Pause"), stop],
    paused: [control("resume", "play", "Resume", ".primary"), !isCheck && settings("Change the limits"), stop],
    failed: [check, settings(isCheck ? "Crawl further" : "Change and try again", "primary")],
    ended: [check, settings("Crawl further", "primary")],
  }[phase];
  const lead = h(".row", { role: "status" }, stateChip(shown), stateMeaning(shown));
  return heading(
    "Crawl",
    h(".stack.close", reading && h("p.abridged", lookingFor(reading)), lead),
    mayActAs("editor") && controls,
  );
}

const group = (title, content) => h("section.stack.close", h("h2.label", title), content);

function tallies({ run: { requests, budget, kept, seconds, isCheck }, total, queued, job }) {
  // A check's budget is mostly for links that it may never meet, and a limit may have been lowered since.
  const limit = !isCheck && requests <= budget && budget;
  const own = figures([
    ["Fetched", [number(requests), limit > 0 && h("span.of", ` of ${number(limit)}`)]],
    !isCheck && ["Kept", number(kept)],
    !isCheck && ["Harvest rate", percent(requests ? Math.min(1, kept / requests) : null)],
    ["Time", duration(seconds)],
  ]);
  const whole = figures([
    ["Documents kept", number(total)],
    ["Links waiting", number(queued)],
  ]);
  return [
    h(".tallies", group(isCheck ? "The latest check" : "The latest crawl", own), group("The whole collection", whole)),
    job && limit > 0 && h("progress", { "aria-label": "Pages fetched", max: limit, value: requests }),
    job && (!requests || job.total > 0) && waiting(stepOf(job)),
  ];
}

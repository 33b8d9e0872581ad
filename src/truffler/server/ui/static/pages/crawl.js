// A crawl as it runs, and as it ended.

import { mayActAs } from "../api.js";
import { card, empty, figures, heading, linkButton, problem, waiting } from "../kit/blocks.js";
import { lineChart } from "../kit/charts.js";
import { ask, button } from "../kit/controls.js";
import { fill, h, redrawing } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { duration, number, percent } from "../kit/wording.js";
import { devices, finds, losses, sites } from "../parts/activity.js";
import { changes } from "../parts/changes.js";
import { lessons } from "../parts/lessons.js";
import { noticesOf, stepOf } from "../parts/jobs.js";
import { forBrowsers } from "../parts/remedies.js";
import { stateChip, stateMeaning } from "../parts/states.js";

const PACE = { running: 1000, idle: 5000 };

export default async function crawlPage({ collection, signal }) {
  let crawl = await collection.get("/crawl");
  if (crawl.phase === "never crawled") return unstarted(collection);

  const places = Array.from({ length: 9 }, () => h(".stack"));
  const [top, messages, counts, checked, paired, latest, rich, lost, outage] = places;
  const chart = lineChart(() => [crawl.activity.curve], { name: "Pages fetched" }, { name: "Pages kept" });
  const act = async (route) => show(await collection.post(route));
  const draw = {
    top: redrawing(top, (shown) => header(collection, shown, act)),
    messages: redrawing(messages, troubles),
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
    const { phase, job, status, activity } = (crawl = now);
    const isRunning = phase.startsWith("running");
    shownTimes += 1;
    // A crawl from a terminal may have come after the last job.
    const isCheck = job?.kind === "refresh" && (phase === "running" || job.state === "paused" || job.ended_at >= activity.updated_at);
    draw.top({ phase, state: status.state, topic: status.topic, isCheck });
    draw.checked(isCheck && job.result);
    draw.messages({ error: phase === "failed" && job.error, notices: phase === "running" ? job.notices : [] });
    draw.counts({
      ...activity,
      curve: null,
      queued: status.queued,
      total: status.kept,
      rate: status.harvest_rate,
      job: phase === "running" && job,
    });
    draw.paired(status.devices);
    // A list that moved under the pointer would send a thumb to the wrong page.
    if (!isAiming()) draw.latest({ latest: activity.latest, isRunning });
    draw.rich(activity.sites);
    draw.lost(status, activity.losses);
    chart.redraw();
    schedule(isRunning ? PACE.running : PACE.idle);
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
    card("Harvest", chart),
    card("Sites", rich),
    crawl.status.topic && lessons(collection, poll),
  );
  const right = h(".stack", card("Latest finds", latest), card("Skipped and failed", lost));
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

function unstarted(collection) {
  const content = mayActAs("editor")
    ? empty(
        "trail",
        "No crawl yet",
        "Name a topic, choose where to start, and watch the finds come in.",
        linkButton(collection.page("/start"), "play", "Start a crawl", "primary"),
      )
    : empty("trail", "No crawl yet", "An editor can start one. You will be able to watch it here.");
  return { title: "Crawl", content: h(".stack.wide", heading("Crawl"), content) };
}

function header(collection, { phase, state, topic, isCheck }, act) {
  const usual = { ended: state, paused: "interrupted" }[phase] ?? phase;
  const shown = (isCheck && { running: "checking", "no links left": "checked" }[usual]) || usual;
  const control = (verb, name, text, style) =>
    button([icon(name), text], () => act(`/crawl/${verb}`), { style, "data-key": "toggle" });
  const confirm = () =>
    ask(
      "Stop the crawl?",
      h("p", "Everything found so far stays, and a later crawl can go on from here."),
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
  const controls = {
    running: [control("pause", "pause", "Pause"), stop],
    paused: [control("resume", "play", "Resume", ".primary"), settings("Change the limits"), stop],
    failed: [settings("Change and try again", "primary")],
    ended: [button("Check for changes", recheck), settings("Crawl further", "primary")],
  }[phase];
  const lead = h(".row", { role: "status" }, stateChip(shown), stateMeaning(shown));
  return heading(
    "Crawl",
    h(".stack.close", topic && h("p.abridged", "Looking for ", h("strong", topic)), lead),
    mayActAs("editor") && controls,
  );
}

// That a crawl has resumed is no warning here, where the figures show it.
const troubles = ({ error, notices }) => [
  error && problem(forBrowsers(error)),
  noticesOf({ notices: notices.filter((text) => !text.startsWith("Resuming")).slice(-3) }),
];

function tallies({ requests, budget, kept, total, rate, queued, seconds, job }) {
  return [
    figures([
      ["Fetched", [number(requests), budget && h("span.of", ` of ${number(budget)}`)]],
      ["Kept", [number(kept), total > kept && h("span.of", ` · ${number(total)} in all`)]],
      ["Harvest rate", percent(rate)],
      ["Links waiting", number(queued)],
      ["Time", duration(seconds)],
    ]),
    job && budget && h("progress", { "aria-label": "Pages fetched", max: budget, value: requests }),
    job && (!requests || job.total) && waiting(stepOf(job)),
  ].filter(Boolean);
}

// Long work runs on the server as a job. The server keeps its progress, result and notices, so they outlive the tab.

import { mayActAs } from "../api.js";
import { fold, problem, waiting } from "../kit/blocks.js";
import { button, explain } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { count, moment, number } from "../kit/wording.js";
import { forBrowsers } from "./remedies.js";

const STOPPED = "It was stopped. What was done by then stays.";
const NOTICES_AT_FIRST = 4;

export const isActive = (job) => ["queued", "running"].includes(job.state);

export function stepOf({ state, step, done, total }) {
  if (state === "queued") return "Waiting its turn…";
  if (!step) return "Getting ready…";
  return total ? `${step}: ${number(done)} of ${number(total)}` : `${step}…`;
}

/** Shows a job's progress in `place` until it ends, and gives it back: done, failed or stopped. */
export async function ended(collection, job, place) {
  const [line, bar] = [waiting(""), h("progress", { "aria-label": "Progress" })];
  let stopping;
  const stop = button("Stop", () => (stopping = collection.post(`/jobs/${job.id}/stop`)), { style: ".quiet.small" });
  fill(place, h(".stack.close", h(".row.tight.apart", line, mayActAs("editor") && stop), bar));
  try {
    while (isActive(job)) {
      fill(line, stepOf(job));
      Object.assign(bar, { hidden: !job.total, max: job.total || 1, value: job.done });
      job = await collection.get(`/jobs/${job.id}`, { wait: 1 });
    }
    // Stop is answered only once the job has written down how far it came.
    return (await stopping?.catch(() => null)) ?? job;
  } finally {
    fill(place);
  }
}

/** As `ended`, but it throws unless the job is done. */
export async function follow(collection, job, place) {
  job = await ended(collection, job, place);
  if (job.state !== "done") throw new Error(forBrowsers(job.error ?? STOPPED));
  return job;
}

/** Sends `{file, path}` entries to a route that starts a job, and gives that job. */
export function sent(collection, route, entries, place) {
  const body = new FormData();
  for (const { file, path } of entries) body.append("files", file, path);
  const bar = h("progress", { "aria-label": "Sent so far", value: 0 });
  const warn = (event) => event.preventDefault();
  fill(place, h(".stack.close", waiting("Sending…"), bar));
  addEventListener("beforeunload", warn);
  return collection
    .upload(route, body, (share) => (bar.value = share))
    .finally(() => {
      removeEventListener("beforeunload", warn);
      fill(place);
    });
}

export const send = async (collection, route, entries, place) =>
  follow(collection, await sent(collection, route, entries, place), place);

export function noticesOf({ notices }) {
  const lines = notices.map((text) => h("p.notice", forBrowsers(text)));
  const rest = lines.splice(NOTICES_AT_FIRST);
  return [lines, rest.length > 0 && fold(count(rest.length, "more notice"), rest)];
}

/** An ended job: `draw(job)` if it is done or has part of a result, its error or its stop, its notices, and its date. */
export function outcome(job, draw) {
  const others = job.file_count - 1;
  const files = job.file && (others ? `${job.file} and ${count(others, "more file")}` : job.file);
  return [
    job.error && problem(forBrowsers(job.error)),
    job.state === "stopped" && h("p.notice", STOPPED),
    (job.state === "done" || job.result) && draw(job),
    noticesOf(job),
    h("p.hint", [files, job.user, moment(job.ended_at)].filter(Boolean).join(" · ")),
  ];
}

/**
 * An element that shows the latest job of some kinds, running or ended, and so is the same after a reload.
 * `start(place => job)` puts a new job or its refusal there. `onEnd(job)` is called if a job ends while it is shown.
 */
export function latestJob(collection, kinds, draw, onEnd) {
  const element = h(".stack");
  let turn = 0;
  async function start(begin, isNew = true) {
    const [mine, place] = [++turn, h(".stack")];
    fill(element, place);
    try {
      let job = await begin(place);
      if (!job) return place.remove();
      const isWatched = isNew || isActive(job);
      job = await ended(collection, job, place);
      fill(place, outcome(job, draw));
      if (isWatched && mine === turn) await onEnd?.(job);
    } catch (error) {
      explain(place, error);
    }
  }
  start(async () => (await collection.get("/jobs", { kind: kinds, limit: 1 }))[0], false);
  return { element, start };
}

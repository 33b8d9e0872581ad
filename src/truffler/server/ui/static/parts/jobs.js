// Long work runs on the server as a job, and outlives the tab.

import { mayActAs } from "../api.js";
import { waiting } from "../kit/blocks.js";
import { button } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { number } from "../kit/wording.js";
import { forBrowsers } from "./remedies.js";

export const isActive = (job) => ["queued", "running"].includes(job.state);

export function stepOf({ state, step, done, total }) {
  if (state === "queued") return "Waiting its turn…";
  if (!step) return "Getting ready…";
  return total ? `${step}: ${number(done)} of ${number(total)}` : `${step}…`;
}

/** Shows a job's progress in `place` until it ends, and gives it back. It throws if the job fails. */
export async function follow(collection, job, place) {
  const [line, bar] = [waiting(""), h("progress", { "aria-label": "Progress" })];
  const stop = button("Stop", () => collection.post(`/jobs/${job.id}/stop`), { style: ".quiet.small" });
  fill(place, h(".stack.close", h(".row.tight.apart", line, mayActAs("editor") && stop), bar));
  try {
    while (isActive(job)) {
      fill(line, stepOf(job));
      Object.assign(bar, { hidden: !job.total, max: job.total || 1, value: job.done });
      job = await collection.get(`/jobs/${job.id}`, { wait: 1 });
    }
  } finally {
    fill(place);
  }
  if (job.state !== "done") throw new Error(forBrowsers(job.error ?? "It was stopped. What was done by then stays."));
  return job;
}

/** Sends `{file, path}` entries to a route that starts a job, and follows that. */
export async function send(collection, route, entries, place) {
  const body = new FormData();
  for (const { file, path } of entries) body.append("files", file, path);
  const bar = h("progress", { "aria-label": "Sent so far", value: 0 });
  const warn = (event) => event.preventDefault();
  fill(place, h(".stack.close", waiting("Sending…"), bar));
  addEventListener("beforeunload", warn);
  const job = await collection
    .upload(route, body, (share) => (bar.value = share))
    .finally(() => {
      removeEventListener("beforeunload", warn);
      fill(place);
    });
  return follow(collection, job, place);
}

export const noticesOf = (job) => job.notices.map((text) => h("p.notice", forBrowsers(text)));

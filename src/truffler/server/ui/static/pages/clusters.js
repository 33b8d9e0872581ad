// Documents grouped by what they are about, as a map and as a list.

import { mayActAs } from "../api.js";
import { empty } from "../kit/blocks.js";
import { canvas, tone } from "../kit/charts.js";
import { ask, button, field, input } from "../kit/controls.js";
import { h, svg } from "../kit/dom.js";
import { go, reload } from "../kit/router.js";
import { capital, count, number } from "../kit/wording.js";
import { explorePage } from "../parts/explore.js";
import { filtered } from "../parts/filters.js";
import { isActive, latestJob } from "../parts/jobs.js";
import { vacancy } from "../parts/vacancy.js";

// No two names begin alike.
const shortName = (name) => capital(name.split(", ")[0]);

const grouped = ({ result }) => h("p.small.faint", `Grouped into ${count(result.length, "cluster")}.`);

export default async function clustersPage({ collection }) {
  const unfinished = (await collection.get("/jobs", { kind: "cluster", limit: 1 })).find(isActive);
  const clusters = (await collection.get("/clusters")).filter((cluster) => cluster.documents);
  const { element: progress, start } = latestJob(collection, ["cluster"], grouped, reload);
  const make = (k) => start(() => collection.post("/clusters", { k }));
  // It may have ended since the clusters were read.
  if (unfinished) start(() => unfinished);
  if (!clusters.length) return explorePage(collection, "Clusters", null, null, await bare(collection, make), progress);

  const map = clusterMap(collection, clusters, await collection.get("/clusters/map"));
  const stress = (chosen) => () =>
    map
      .querySelectorAll("g")
      .forEach((group) =>
        group.classList.toggle("dimmed", Boolean(chosen) && group.dataset.cluster !== String(chosen)),
      );
  const line = ({ number: id, name, phrases, documents }, index) =>
    h(
      "li.row.tight.given",
      { onpointerenter: stress(id), onfocusin: stress(id), onpointerleave: stress(), onfocusout: stress() },
      h("span.swatch", { class: tone(index) }),
      h(
        ".grow",
        h("a.plain", { href: filtered(collection, "cluster", id) }, h("strong", shortName(name))),
        h("span.hint", phrases.slice(1, 4).join(", ")),
      ),
      h("span.number.faint", number(documents)),
    );
  const clustered = clusters.reduce((sum, { documents }) => sum + documents, 0);
  const regroup = () =>
    ask(
      "Group the documents anew",
      field(
        "How many clusters?",
        input("k", { type: "number", min: 1, max: Math.min(500, clustered), placeholder: "As many as suit them" }),
      ),
      "Group",
      ({ k }) => {
        make(Number(k) || null);
      },
    );
  const content = h(
    ".with-side",
    h(
      ".card.stack.sticky",
      map,
      h("p.hint", "Each dot is a document; click one to open it. Clusters that are alike lie near each other."),
    ),
    h("section.card.stack", h("h2", count(clusters.length, "cluster")), h("ul.lines.key", clusters.map(line))),
  );
  return explorePage(
    collection,
    "Clusters",
    "Documents grouped by what they are about.",
    mayActAs("editor") && button("Group anew", regroup),
    progress,
    content,
  );
}

async function bare(collection, make) {
  const status = await collection.get("/status");
  if (!status.kept) return vacancy(collection, status);
  const action = mayActAs("editor") && button("Find the clusters", () => make(null), { style: ".primary" });
  return empty(
    "clusters",
    "No clusters yet",
    `Clusters show the themes of a collection at a glance.${action ? "" : " An editor can make them."}`,
    action,
  );
}

// The list beside it is the way to the same documents by keyboard.
function clusterMap(collection, clusters, points) {
  const radius = Math.max(2.2, Math.min(7, 60 / Math.sqrt(points.length)));
  const draw = (side) => {
    const scale = (share) => 20 + share * (side - 40);
    const placed = clusters
      .map((cluster, index) => {
        const own = points
          .filter((point) => point.cluster === cluster.number)
          .map((point) => ({ ...point, x: scale(point.x), y: scale(point.y) }));
        const middle = (axis) =>
          (Math.min(...own.map((point) => point[axis])) + Math.max(...own.map((point) => point[axis]))) / 2;
        const [x, y] = [middle("x"), middle("y")];
        return {
          cluster,
          index,
          own,
          x,
          y,
          reach: Math.max(...own.map((point) => Math.hypot(point.x - x, point.y - y))) + radius + 5,
        };
      })
      .filter(({ own }) => own.length);
    const dot = ({ id, title, x, y }) =>
      svg("circle", { cx: x, cy: y, r: radius * Math.min(1, side / 520), "data-id": id }, svg("title", title));
    const group = ({ cluster, index }, ...content) =>
      svg("g", { class: tone(index), "data-cluster": cluster.number }, content);
    return [
      placed.map((each) =>
        group(each, svg("circle.disc", { cx: each.x, cy: each.y, r: each.reach }), each.own.map(dot)),
      ),
      labels(placed, side).map((each) => group(each, svg("text", { x: each.x, y: each.y + 4 }, each.text))),
    ];
  };
  const map = canvas(
    () => `A map of ${count(points.length, "document")} in ${count(clusters.length, "cluster")}`,
    draw,
    "map",
  );
  map.addEventListener(
    "click",
    ({ target }) => target.dataset.id && go(collection.page(`/documents/${target.dataset.id}`)),
  );
  return map;
}

/** Names for the larger clusters first: under or over the disc, where they cover no other name and the fewest dots. */
function labels(placed, side) {
  const shown = [];
  const dots = placed.flatMap(({ own }) => own);
  const covered = (label) =>
    dots.filter(({ x, y }) => Math.abs(x - label.x) < label.half + 4 && Math.abs(y - label.y) < 11).length;
  const isFree = (label) =>
    !shown.some((other) => Math.abs(other.x - label.x) < other.half + label.half && Math.abs(other.y - label.y) < 16);
  for (const each of placed.toSorted((a, b) => b.own.length - a.own.length)) {
    const name = shortName(each.cluster.name);
    const text = name.length > 20 ? `${name.slice(0, 19)}…` : name;
    const half = text.length * 3.6;
    const x = Math.max(half, Math.min(side - half, each.x));
    const spots = [each.reach + 5, -each.reach - 5, 0].map((shift) => ({ ...each, text, half, x, y: each.y + shift }));
    shown.push(
      ...spots
        .filter(isFree)
        .sort((a, b) => covered(a) - covered(b))
        .slice(0, 1),
    );
  }
  return shown;
}

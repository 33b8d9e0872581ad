import { svg } from "./dom.js";

const THUMB =
  "M7 11v9H3.5v-9zM7 11l4-7.5c1.8 0 2.8 1.2 2.5 3L13 9.5h5.5c1.3 0 2.2 1.2 1.9 2.4l-1.6 6.6c-.2.9-1 1.5-1.9 1.5H7";
const PATHS = {
  add: "M12 5v14M5 12h14",
  alert: "M12 3.5 21.5 20h-19zM12 10v4.5M12 17.2v.1",
  bell: "M4.5 17h15l-2-3V9.5a5.5 5.5 0 0 0-11 0V14zM10 20h4",
  books: "M4 4h4v16H4zM8 7h4v13H8zM13.5 7.5l3.8-1 3.4 12.5-3.8 1z",
  chart: "M4 4v16h16M7.5 15.5l4-5 3 2.5 5-6.5",
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "m7 7 10 10M17 7 7 17",
  clusters:
    "M4 8a3.5 3.5 0 1 0 7 0 3.5 3.5 0 0 0-7 0M15 7a2.5 2.5 0 1 0 5 0 2.5 2.5 0 0 0-5 0M10 17a4 4 0 1 0 8 0 4 4 0 0 0-8 0",
  compass: "M3 12a9 9 0 1 0 18 0 9 9 0 0 0-18 0M15.5 8.5l-2 5-5 2 2-5z",
  down: "m7 10 5 5 5-5",
  download: "M12 4v11m-4.5-4.5L12 15l4.5-4.5M4.5 19.5h15",
  edit: "m4.5 19.5 1-4.5L16 4.5 19.5 8 9 18.5zM13.5 7l3.5 3.5",
  folder: "M3.5 5.5H9l2 2.5h9.5v11h-17z",
  outside: "M10 5.5H5V19h13.5v-5M14 4.5h5.5V10M19.5 4.5l-8 8",
  pause: "M9 5.5v13M15 5.5v13",
  play: "M7.5 5 19 12 7.5 19z",
  plug: "M9 3.5V8M15 3.5V8M6.5 8h11v3.5a5.5 5.5 0 0 1-11 0zM12 17v3.5",
  right: "m10 7 5 5-5 5",
  search: "M4 10.5a6.5 6.5 0 1 0 13 0 6.5 6.5 0 0 0-13 0M15.3 15.3 20 20",
  stop: "M6.5 6.5h11v11h-11z",
  thumb: THUMB,
  trail:
    "M4 18.5a2 2 0 1 0 4 0 2 2 0 0 0-4 0M16 5.5a2 2 0 1 0 4 0 2 2 0 0 0-4 0M8 18.5h8a3.25 3.25 0 0 0 0-6.5H8a3.25 3.25 0 0 1 0-6.5h8",
  tree: "M4 4h7v4H4zM13 10h7v4h-7zM13 17h7v4h-7zM7.5 8v11H13M7.5 12H13",
  upload: "M12 15.5v-11M7.5 9 12 4.5 16.5 9M4.5 19.5h15",
  user: "M8 8a4 4 0 1 0 8 0 4 4 0 0 0-8 0M4.5 20c1-3.5 3.8-5 7.5-5s6.5 1.5 7.5 5",
};

export function icon(name) {
  const path = name === "thumb-down" ? { d: THUMB, transform: "rotate(180 12 12)" } : { d: PATHS[name] };
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", path));
}

// A crawl's states and reasons, in plain words.

import { h } from "../kit/dom.js";
import { capital } from "../kit/wording.js";

const STATES = {
  running: ["Crawling", ".good.live", ""],
  checking: ["Checking for changes", ".good.live", ""],
  checked: ["Finished", "", "It has checked the pages for changes."],
  "check paused": ["Paused", ".warm", "The check for changes goes on where it left off."],
  "check stopped": ["Stopped", "", "The next check for changes starts afresh."],
  interrupted: ["Paused", ".warm", "It goes on where it left off."],
  "running elsewhere": ["Crawling", ".good.live", "It was started from a terminal, and can be paused only there."],
  failed: ["Failed", ".bad", ""],
  stopped: ["Stopped", "", "Its queue of links is kept for the next crawl."],
  "max pages": ["Finished", "", "It reached its limit of pages."],
  "max time": ["Finished", "", "Its time ran out."],
  "max storage": ["Finished", "", "The collection reached its limit of size."],
  "no links left": ["Finished", "", "No links were left to follow."],
  "finds dried up": ["Finished", "", "It had stopped finding anything new."],
  "no start": ["Held up", ".bad", "None of its starting points could be read."],
  "hosts unreachable": ["Held up", ".bad", "The remaining sites do not answer."],
};

const REASONS = {
  duplicate: "A copy of another page",
  "soft 404": "The page says it does not exist",
  "forbidden by robots.txt": "The site asks crawlers to keep out",
  nofollow: "The site asks not to follow the link",
  noindex: "The site asks not to keep the page",
  "pattern gives only copies": "Like other addresses that gave only copies",
  "endless pattern": "An endless series, such as a calendar",
  "behind useless pages": "Reached only through useless pages",
  "media or software": "A picture, a recording or a program",
  "out of scope": "Outside the chosen sites",
  "no longer a seed": "No longer a starting point",
  talk: "Talk about a page",
  machinery: "A history, a login or other machinery",
  "too deep": "Too many links from the start",
  "host limit reached": "Its site’s limit of pages was reached",
  timeout: "The site was too slow",
  "scheme not served": "The site answers only over the other of http and https",
  "unknown host": "No site has that name",
  "TLS error": "No secure connection could be made",
  "HTTP 401": "A login is needed (401)",
  "HTTP 403": "The site refused (403)",
  "HTTP 404": "Not found (404)",
  "HTTP 410": "Gone (410)",
  "HTTP 429": "The site asked for a slower pace (429)",
  "HTTP 500": "The site had an error (500)",
  "HTTP 503": "The site was unavailable (503)",
};

const described = (state) => STATES[state] ?? [capital(state), "", ""];
export const stateChip = (state) => h(`span.chip${described(state)[1]}`, described(state)[0]);
export const stateMeaning = (state) => described(state)[2];
export const plainReason = (reason) => (Object.hasOwn(REASONS, reason) ? REASONS[reason] : capital(reason));

// Shows the Markdown of a clean text: headings, lists, tables, code, footnotes and links. All else stays text, and no image loads.

import { outside } from "./blocks.js";
import { h } from "./dom.js";

// Every repetition is bounded, so that no text can make the matching slow.
const INLINE = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /\[\^(?<note>[^\s[\]]{1,30})\]/,
    /`(?<code>[^`]{1,500})`/,
    /!?\[(?<anchor>(?:\\.|[^[\]\\]){0,500})\]\(<?(?<url>(?:\\.|\([^\s()]{0,200}\)|[^\s()<>\\]){1,2000})>?\)/,
    /\*\*(?<strong>[^*]{1,500})\*\*/,
    /\*(?<em>[^*\s][^*]{0,500})\*/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);
const ITEM = /^( *)([-*+]|\d{1,9}[.)]) +(.*)/s;
const FOOTNOTE = /^\[\^([^\s[\]]{1,30})\]: ?(.*)/s;
const FENCE = /^ *(`{3,}|~{3,})/;

/** The blocks of `text`. A first heading that only repeats `title` is left out. */
export function markdown(text, title) {
  const lines = text.split(/\r?\n/).reverse();
  const blocks = [];
  let level = 1;
  const take = (fits) => {
    const taken = [];
    while (lines.length && fits(lines.at(-1))) taken.push(lines.pop());
    return taken;
  };
  while (lines.length) {
    const line = lines.pop();
    const [fence, heading] = [FENCE.exec(line), /^(#{1,6}) +(.*)/.exec(line)];
    if (!line.trim()) continue;
    if (fence) {
      blocks.push(h("pre", take((next) => !next.trimStart().startsWith(fence[1])).join("\n")));
      lines.pop();
    } else if (heading) {
      const words = h("span", inline(heading[2])).textContent;
      if (!words.trim() || (!blocks.length && words === title)) continue;
      // Screen readers expect no level to be skipped.
      level = Math.min(level + 1, Math.max(2, heading[1].length));
      blocks.push(h(`h${level}`, inline(heading[2])));
    } else if (FOOTNOTE.test(line)) {
      const rest = take((next) => !next.trim() || next.startsWith("    ")).map((next) => next.trim());
      blocks.push(footnote(FOOTNOTE.exec([line, ...rest.filter(Boolean)].join("\n"))));
    } else if (line.startsWith("|")) {
      blocks.push(table([line, ...take((next) => next.startsWith("|"))]));
    } else if (line.startsWith(">")) {
      const quoted = [line, ...take((next) => next.startsWith(">"))];
      blocks.push(h("blockquote", inline(quoted.map((one) => one.replace(/^[> ]+/, "")).join("\n"))));
    } else if (ITEM.test(line)) {
      blocks.push(list([line, ...take((next) => ITEM.test(next))]));
    } else {
      blocks.push(h("p", { dir: "auto" }, inline([line, ...take(continues)].join("\n"))));
    }
  }
  linkNotes(blocks);
  return blocks;
}

const continues = (line) =>
  line.trim() && !/^[#|>]/.test(line) && ![FENCE, ITEM, FOOTNOTE].some((start) => start.test(line));

const footnote = ([, name, text]) =>
  h("p.footnote", { dir: "auto", "data-note": name }, h("span", `[${name}]`), h("span", inline(text)));

/** Makes each mark lead to its note, and the note's label back to the mark that was followed, or else the first. */
function linkNotes(blocks) {
  const notes = new Map(blocks.filter((block) => block.dataset.note).map((note) => [note.dataset.note, note]));
  const followed = new Map();
  const linked = (label, name, onclick) => {
    const link = h("button.link", { type: "button", "aria-label": name, onclick }, label.textContent);
    label.replaceChildren(link);
    return link;
  };
  const show = (link) => {
    link.focus({ preventScroll: true });
    link.scrollIntoView({ block: "center" });
  };
  for (const mark of blocks.flatMap((block) => [...block.querySelectorAll("sup[data-mark]")])) {
    const name = mark.dataset.mark;
    const note = notes.get(name);
    if (!note) continue;
    const link = linked(mark, `Note ${name}`, () => {
      followed.set(name, link);
      show(note.querySelector("button"));
    });
    link.title = note.lastChild.textContent.slice(0, 300);
    if (followed.has(name)) continue;
    followed.set(name, link);
    linked(note.firstChild, `Back from note ${name}`, () => show(followed.get(name)));
  }
}

function list(lines) {
  const items = lines.map((line) => ITEM.exec(line));
  const item = ([, indent, marker, text]) =>
    h(
      "li",
      {
        "--depth": Math.min(4, indent.length >> 1),
        value: parseInt(marker) || null,
        class: /\d/.test(marker) ? "counted" : null,
      },
      inline(text),
    );
  return h(/\d/.test(items[0][2]) ? "ol" : "ul", items.map(item));
}

function table(lines) {
  const cells = (line) =>
    line
      .trim()
      .replace(/^\||(?<!\\)\|$/g, "")
      .split(/(?<!\\)\|/);
  const rows = lines.filter((line) => !/^[|\s:-]+$/.test(line));
  const body = h(
    "tbody",
    rows.map((row) =>
      h(
        "tr",
        cells(row).map((cell) => h("td", inline(cell.trim()))),
      ),
    ),
  );
  return h(".scroll", { role: "group", "aria-label": "Table", tabindex: 0 }, h("table", body));
}

function inline(text) {
  const pieces = [];
  let at = 0;
  for (const { groups, index, 0: whole } of text.matchAll(INLINE)) {
    pieces.push(text.slice(at, index), piece(groups));
    at = index + whole.length;
  }
  return [...pieces, text.slice(at)];
}

function piece({ escaped, note, code, anchor, url, strong, em }) {
  if (url) return anchor.trim() && outside(url.replace(/\\(.)/g, "$1"), inline(anchor));
  if (note) return h("sup", { "data-mark": note }, `[${note}]`);
  if (code) return h("code", code);
  return escaped ?? h(strong ? "strong" : "em", inline(strong ?? em));
}

// The search field, with completions from what has been searched for before.

import { problem } from "../kit/blocks.js";
import { submit } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { icon } from "../kit/icons.js";

const PAUSE = 120;

/** The answer to a search, or `{refusal}` if the server turns it down, which the search box then shows. */
export const orRefusal = (asking) =>
  asking.catch((error) =>
    error.status && error.status !== 404 && !error.loggedOut ? { refusal: error } : Promise.reject(error),
  );

export function searchBox({ words, label, complete = async () => [], search, refusal }) {
  const list = h("ul.popup", { id: "completions", role: "listbox", "aria-label": "Earlier searches", hidden: true });
  const box = h("input", {
    type: "search",
    name: "q",
    value: words,
    placeholder: label,
    autocomplete: "off",
    dir: "auto",
    role: "combobox",
    "aria-label": label,
    "aria-controls": list.id,
    "aria-expanded": false,
    "aria-autocomplete": "list",
    "aria-keyshortcuts": "/",
    "aria-invalid": refusal && "true",
    "aria-describedby": refusal && "refusal",
    "data-key": "search",
    oninput,
    onkeydown,
    onblur: close,
  });
  let options = [];
  let active = -1;
  let asking;

  function offer(found) {
    options = found;
    const option = (text, index) =>
      h("li", { id: `completion-${index}`, role: "option", onmousedown: (event) => run(event, text) }, text);
    fill(list, options.map(option)).hidden = !options.length;
    box.setAttribute("aria-expanded", options.length > 0);
    activate(-1);
  }

  function close() {
    clearTimeout(asking);
    offer([]);
  }

  function activate(index) {
    active = index;
    [...list.children].forEach((option, place) => option.setAttribute("aria-selected", place === index));
    if (index < 0) box.removeAttribute("aria-activedescendant");
    else box.setAttribute("aria-activedescendant", list.children[index].id);
  }

  function oninput() {
    const typed = box.value;
    if (!typed.trim()) return close();
    clearTimeout(asking);
    activate(-1);
    asking = setTimeout(async () => {
      const found = await complete(typed).catch(() => []);
      if (box.value === typed && document.activeElement === box) offer(found.filter((text) => text !== typed));
    }, PAUSE);
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1, Escape: 0 }[event.key];
    if (step === undefined || !options.length) return;
    event.preventDefault();
    if (step) activate(((active + 1 + step + options.length + 1) % (options.length + 1)) - 1);
    else close();
  }

  function run(event, text) {
    event.preventDefault();
    box.value = text;
    close();
    // A phone's keyboard would cover the results.
    if (matchMedia("(pointer: coarse)").matches) box.blur();
    search(text.trim());
  }

  const onsubmit = (event) => run(event, options[active] ?? box.value);
  return h(
    "form.stack.close",
    { role: "search", onsubmit },
    h(".searchbox.row.tight", h(".grow", icon("search"), box, list), submit("Search")),
    refusal && Object.assign(problem(refusal), { id: "refusal" }),
  );
}

addEventListener("keydown", (event) => {
  const box = document.querySelector(".searchbox input");
  if (event.key !== "/" || !box || event.ctrlKey || event.metaKey || event.target.matches("input, textarea, select"))
    return;
  event.preventDefault();
  box.focus();
  box.select();
});

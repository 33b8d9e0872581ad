// Forms, buttons, menus and dialogs. Each shows that it is busy, and says what went wrong.

import { problem } from "./blocks.js";
import { fill, h, newId } from "./dom.js";
import { icon } from "./icons.js";

export function field(label, control, hint) {
  const hintId = newId();
  control.id = newId();
  if (hint) control.setAttribute("aria-describedby", hintId);
  return h(".field", h("label", { for: control.id }, label), control, hint && h("span.hint", { id: hintId }, hint));
}

export const input = (name, attributes = {}) => h("input", { name, type: "text", autocomplete: "off", ...attributes });

export const select = (name, options, chosen, attributes = {}) =>
  h(
    "select",
    { name, ...attributes },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );

export const tick = (label, attributes, hint) =>
  h("label.tick", h("input", { type: "checkbox", ...attributes }), h("span", label, hint && h("span.hint", hint)));

export const submit = (text, name) => h("button.primary", { type: "submit" }, name && icon(name), text);

/** `action` gets the fields by name, and the form. What it throws is shown in the form, which keeps what was typed. */
export function form(action, ...content) {
  const trouble = h("div");
  async function onsubmit(event) {
    event.preventDefault();
    fill(trouble);
    const values = Object.fromEntries(new FormData(element));
    await busy(
      event.submitter ?? element,
      () => action(values, element),
      (error) => {
        explain(trouble, error);
        trouble.scrollIntoView({ block: "nearest" });
      },
    );
  }
  const element = h("form.stack", { onsubmit }, content, trouble);
  // The browser refuses the form without a word if the faulty field is folded away.
  element.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
  return element;
}

export function button(content, action, { style = "", ...attributes } = {}) {
  const onclick = () => busy(element, action, complain);
  const element = h(`button${style}`, { type: "button", onclick, ...attributes }, content);
  return element;
}

export const iconButton = (name, label, action, { style = "", ...attributes } = {}) =>
  button(icon(name), action, { style: `.quiet.only-icon${style}`, "aria-label": label, title: label, ...attributes });

/** A button that opens the system's file chooser. */
export function filePicker(content, action, { style, ...attributes } = {}) {
  const onchange = () => {
    const files = [...picker.files];
    picker.value = "";
    if (files.length) busy(opener, () => action(files), complain);
  };
  const picker = h("input", { type: "file", hidden: true, onchange, ...attributes });
  const opener = button(content, () => picker.click(), { style });
  return [opener, picker];
}

export function menu(summary, items, style = "") {
  const opener = h(`summary.button${style}`, summary, icon("down"));
  const element = h("details.menu", opener, h(".popup", { onclick: () => (element.open = false) }, items));
  opener.addEventListener("click", () =>
    element.classList.toggle("leftmost", opener.getBoundingClientRect().right < innerWidth * 0.6),
  );
  element.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    element.open = false;
    opener.focus();
  });
  return element;
}

for (const type of ["pointerdown", "focusin"]) {
  addEventListener(type, ({ target }) => {
    if (type === "focusin" && target.id === "main") return; // Safari focuses no link on a click, but what is around it.
    for (const open of document.querySelectorAll(".menu[open]")) open.open = open.contains(target);
  });
}

/** Asks before `action`, with `content` as an explanation or as fields. */
export function ask(title, content, verb, action) {
  const titleId = newId();
  const run = async (values) => {
    await action(values);
    dialog.close();
  };
  const actions = h(
    ".row",
    submit(verb),
    button("Cancel", () => dialog.close(), { style: ".quiet" }),
  );
  const attributes = { "aria-labelledby": titleId, onclose: () => dialog.remove() };
  const dialog = h("dialog", attributes, form(run, h("h2", { id: titleId }, title), content, actions));
  document.body.append(dialog);
  dialog.showModal();
}

export function toast(text, style) {
  const element = h("p.toast", { class: style, onclick: () => element.remove() }, text);
  fill(document.getElementById("toasts"), element);
  setTimeout(() => element.remove(), style ? 12000 : 4000);
}

/** Shows notices until they are closed, or until `signal` says that the page which caused them is left. */
export function showNotices(texts, signal) {
  const place = document.getElementById("notices");
  const shown = [...place.children].map((element) => element.textContent);
  for (const text of texts.filter((text) => !shown.includes(text))) {
    const close = () => element.remove();
    const element = h(".notice.row.tight", h("p.grow", text), iconButton("close", "Close this notice", close));
    place.append(element);
    signal?.addEventListener("abort", close);
  }
}

export const complain = (error) => toast(error.message, "error");

/** Shows an error in `place`, or as a toast if the user has since left that page or closed that dialog. */
export const explain = (place, error) => (place.isConnected ? fill(place, problem(error)) : complain(error));

// A disabled button would lose the focus, so a busy one merely does nothing.
async function busy(element, action, onError) {
  if (element.getAttribute("aria-busy") === "true") return;
  try {
    const work = action();
    if (!(work instanceof Promise)) return;
    element.setAttribute("aria-busy", "true");
    await work;
  } catch (error) {
    onError(error);
  } finally {
    element.removeAttribute("aria-busy");
  }
}

// Lets what was typed into a form outlast a reload of its page.

/** Puts back what was typed before a reload. It is forgotten when `signal` says that the user has left the page. */
export function keepDraft(form, signal) {
  const key = `draft ${location.pathname}`;
  const draft = JSON.parse(sessionStorage.getItem(key)) ?? {};
  const part = (control) => (control.type === "checkbox" ? "checked" : "value");
  for (const [name, value] of Object.entries(draft)) {
    const control = form.elements.namedItem(name);
    if (!control) continue;
    control[part(control)] = value;
    control.closest("details")?.setAttribute("open", "");
    control.dispatchEvent(new Event("input", { bubbles: true }));
  }
  form.addEventListener("input", ({ target }) => {
    if (!target.name) return;
    draft[target.name] = target[part(target)];
    sessionStorage.setItem(key, JSON.stringify(draft));
  });
  signal.addEventListener("abort", () => sessionStorage.removeItem(key));
}

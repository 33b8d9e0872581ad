// Your password, your API tokens and your theme.

import { api, session } from "../api.js";
import { card, heading, table } from "../kit/blocks.js";
import { ask, button, field, form, input, select, submit, toast } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { day } from "../kit/wording.js";
import { newPasswordFields, repeated } from "../parts/passwords.js";

export default async function account() {
  const lead = `Logged in as ${session.user.name}, with the role of ${session.user.role}.`;
  return {
    title: "Your account",
    content: h(".narrow.stack.wide", heading("Your account", lead), appearance(), password(), await tokens()),
  };
}

function appearance() {
  const { dataset } = document.documentElement;
  const onchange = ({ target }) => localStorage.setItem("theme", (dataset.theme = target.value));
  const themes = [
    ["", "As this device is set"],
    ["light", "Light"],
    ["dark", "Dark"],
  ];
  return card("Appearance", field("Theme", select("theme", themes, dataset.theme, { onchange })));
}

function password() {
  async function change(values, element) {
    await api.put("/password", { old_password: values.old, password: repeated(values) });
    element.reset();
    toast("Your password is changed, and you are logged out everywhere else.");
  }
  const old = field(
    "Current password",
    input("old", { type: "password", required: true, autocomplete: "current-password" }),
  );
  const forManagers = input("name", { hidden: true, autocomplete: "username", value: session.user.name });
  return card(
    "Password",
    form(
      change,
      forManagers,
      old,
      h(".columns.fields", newPasswordFields("New password")),
      h(".row", submit("Change password")),
    ),
  );
}

async function tokens() {
  const [list, fresh] = [h("div"), h("div", { role: "status" })];
  async function draw() {
    const rows = (await api.get("/tokens")).map((token) => [token.name, day(token.created_at), revoker(token)]);
    fill(list, rows.length > 0 && table("Tokens", ["Used for", "Made", "#Action"], rows));
  }
  function revoker({ id, name }) {
    const revoke = async () => {
      await api.delete(`/tokens/${id}`);
      fill(fresh);
      await draw();
    };
    const confirm = () =>
      ask(`Revoke “${name}”?`, h("p", "Programs that use this token will be refused."), "Revoke", revoke);
    return button("Revoke", confirm, { style: ".small.danger", "aria-label": `Revoke ${name}` });
  }
  async function add({ name }, element) {
    const { token } = await api.post("/tokens", { name });
    const shown = input("token", { readonly: true, value: token, onfocus: () => shown.select() });
    fill(fresh, h(".notice.good", field("Your new token", shown, "Copy it now. It will not be shown again.")));
    element.reset();
    shown.focus();
    await draw();
  }
  await draw();
  const purpose = field(
    "What is it for?",
    input("name", { required: true, maxlength: 100, placeholder: "Nightly export" }),
  );
  return card(
    "API tokens",
    h(
      "p.faint",
      "A token lets a program act as you, through ",
      h("a", { href: api.file("/openapi.json") }, "the REST routes"),
      ".",
    ),
    list,
    fresh,
    form(add, h(".row.level", h(".grow", purpose), submit("Make a token"))),
  );
}

// Users, their roles, and whether newcomers may register.

import { api, refreshSession, session } from "../api.js";
import { card, facts, heading } from "../kit/blocks.js";
import { ask, button, field, form, input, select, submit, toast } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { icon } from "../kit/icons.js";
import { reload } from "../kit/router.js";
import { capital, day } from "../kit/wording.js";
import { newPasswordFields, repeated } from "../parts/passwords.js";

const ROLES = [
  ["reader", "Reader", "Searches, reads and exports every collection."],
  ["editor", "Editor", "Also crawls, uploads, annotates and organises."],
  ["admin", "Admin", "Also manages users."],
];
const rights = () => facts(ROLES.map(([, ...told]) => told));

export default async function admin() {
  const users = await api.get("/users");
  const content = h(
    ".narrow.stack.wide",
    heading("Users", "Nothing on this server can be read without an account."),
    card("Accounts", h("ul.lines", users.map(userLine))),
    card("Add a user", addition(), rights()),
    card("Registration", registration()),
  );
  return { title: "Users", content };
}

function userLine({ name, role, created_at }) {
  const route = `/users/${encodeURIComponent(name)}`;
  const isSelf = name === session.user.name;
  // A list that acted on its own change would do so at every arrow key.
  const changeRole = () =>
    ask(
      `The role of ${name}`,
      [field("Role", select("role", ROLES, role)), rights()],
      "Change the role",
      async (values) => {
        const user = await api.patch(route, values);
        toast(`${name} now has the role of ${user.role}.`);
        await refreshSession().then(reload);
      },
    );
  const reset = async (values) => {
    await api.patch(route, { password: repeated(values) });
    toast(`${name} has a new password.`);
  };
  const remove = () => api.delete(route).then(reload);
  const warning = () => h("p", "Their tokens stop working. What they added to collections stays.");
  return h(
    "li.user",
    h("div", h("strong", name), h("span.hint", isSelf ? "You" : `Since ${day(created_at)}`)),
    h(
      ".row",
      !isSelf && [
        button(
          "New password",
          () => ask(`A new password for ${name}`, newPasswordFields("Password"), "Set it", reset),
          { style: ".small.quiet", "aria-label": `New password for ${name}` },
        ),
        button("Remove", () => ask(`Remove ${name}?`, warning(), "Remove", remove), {
          style: ".small.quiet",
          "aria-label": `Remove ${name}`,
        }),
      ],
    ),
    button([capital(role), icon("edit")], changeRole, {
      style: ".small",
      "aria-label": `${capital(role)}: change the role of ${name}`,
      "data-key": route,
    }),
  );
}

function addition() {
  async function add(values) {
    const { name } = await api.post("/users", values);
    toast(`${name} can log in now. Tell them the password.`);
    await reload();
  }
  const password = input("password", { type: "password", required: true, minlength: 10, autocomplete: "new-password" });
  const fields = [
    field("Name", input("name", { required: true, autocapitalize: "none" })),
    field("First password", password, "At least 10 characters."),
    field("Role", select("role", ROLES)),
  ];
  return form(add, h(".columns.fields", fields), h(".row", submit("Add user")));
}

function registration() {
  const [state, meaning, change] = session.open_registration
    ? ["Open. ", "Anyone who can reach this server may become a reader.", " To close it, start the server without "]
    : ["Closed. ", "Only an admin can make accounts.", " To let anyone become a reader, start the server with "];
  return h("p", h("strong", state), meaning, change, h("code", "--open-registration"), ".");
}

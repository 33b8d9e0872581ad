// The first start, logging in, and registering.

import { api, session } from "../api.js";
import { field, form, input, submit } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { go } from "../kit/router.js";
import { brand } from "../parts/masthead.js";
import { newPasswordFields, repeated } from "../parts/passwords.js";

export default function entrance({ path, query }) {
  const next = /^\/(?![/\\])\S*$/.test(query.get("next") ?? "") ? query.get("next") : "/";
  if (session.user) return { redirect: next };
  const enter = async (route, body) => {
    Object.assign(session, await api.post(route, body));
    await go(next, { replace: true });
  };
  const [title, lead, ...content] = choose(path.replaceAll("/", ""))(enter);
  const card = h(".card.stack", h(".stack.close", h("h1", title), h("p.faint", lead)), content);
  return { title, content: h(".entrance.stack.wide", h("p.brand", brand()), card) };
}

function choose(name) {
  if (session.needs_setup) return name === "setup" && location.hash.length > 1 ? setUp : awaitSetup;
  return name === "register" && session.open_registration ? register : logIn;
}

const nameField = () =>
  field(
    "Name",
    input("name", { required: true, autocomplete: "username", autocapitalize: "none", "data-autofocus": true }),
  );

function setUp(enter) {
  const send = (values) =>
    enter("/setup", { name: values.name, password: repeated(values), token: location.hash.slice(1) });
  return [
    "Welcome",
    "Make the first account. It is the admin’s, and can add everyone else.",
    form(send, nameField(), newPasswordFields("Password"), submit("Create the account")),
  ];
}

function awaitSetup() {
  addEventListener("hashchange", () => location.reload(), { once: true });
  return [
    "Almost there",
    "This server has no account yet.",
    h(
      "p",
      "Open the link that ",
      h("code", "truffler serve"),
      " printed when it started. If it is lost, start the server again for a new one.",
    ),
  ];
}

function register(enter) {
  const send = (values) => enter("/register", { name: values.name, password: repeated(values) });
  return [
    "Register",
    "You will be able to search and read. An admin can let you do more.",
    form(send, nameField(), newPasswordFields("Password"), submit("Create the account")),
    h("p.small.faint", "Already registered? ", h("a", { href: `/login${location.search}` }, "Log in")),
  ];
}

function logIn(enter) {
  const password = field(
    "Password",
    input("password", { type: "password", required: true, autocomplete: "current-password" }),
  );
  const newcomers = session.open_registration
    ? h("a", { href: `/register${location.search}` }, "Register")
    : "Ask an admin for one.";
  return [
    "Log in",
    "Your collections are as you left them.",
    form((values) => enter("/session", values), nameField(), password, submit("Log in")),
    h("p.small.faint", "No account? ", newcomers),
  ];
}

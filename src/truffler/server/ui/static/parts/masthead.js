import { api, mayActAs, session } from "../api.js";
import { tabs } from "../kit/blocks.js";
import { button, menu } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { icon } from "../kit/icons.js";

export const brand = () => [h("img", { src: "/static/mark.svg", alt: "", width: 28, height: 28 }), "truffler"];

export function masthead(collection, current) {
  const tab = (path, name, text) => [collection.page(path), [icon(name), text], text === current];
  return h(
    ".bar",
    h("a.brand.plain", { href: "/", title: "All collections" }, brand()),
    collection && [
      h("span.here.clip", collection.name),
      tabs("Collection", [
        tab("", "search", "Search"),
        tab("/crawl", "trail", "Crawl"),
        tab("/watch", "bell", "Watch"),
        tab("/explore", "compass", "Explore"),
        mayActAs("editor") && tab("/upload", "upload", "Upload"),
      ]),
    ],
    menu(
      [icon("user"), h("span.clip", session.user.name)],
      [
        h("a", { href: "/" }, "All collections"),
        h("a", { href: "/account" }, "Your account"),
        mayActAs("admin") && h("a", { href: "/admin" }, "Users"),
        button("Log out", logOut),
      ],
      ".quiet",
    ),
  );
}

async function logOut() {
  await api.delete("/session").catch((error) => {
    if (error.status !== 401) throw error;
  });
  // A fresh start leaves nothing of the collections in the tab's memory.
  location.assign("/login");
}

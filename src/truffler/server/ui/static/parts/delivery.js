// Where digests go: a feed, a webhook, and mail or chat.

import { mayActAs } from "../api.js";
import { card, part } from "../kit/blocks.js";
import { ask, button, field, input } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";

export function delivery(collection, settings) {
  const place = h(".stack.wide");
  const draw = (now, shown = {}) =>
    fill(
      place,
      part("Feed", feed(collection, now, redraw), shown.feed),
      mayActAs("editor") && part("Webhook", webhook(collection, now, redraw), shown.webhook),
      mayActAs("editor") && part("Mail and chat", recipients(collection, now, redraw)),
    );
  const redraw = async (shown) => draw(await collection.get("/watch"), shown);
  return card("Delivery", draw(settings));
}

const small = (text, action) => button(text, action, { style: ".small" });
const state = (text) => h("p.faint.small", text);

function once(label, value) {
  const shown = input("secret", { readonly: true, value, onfocus: () => shown.select() });
  return h(".notice.good", { role: "status" }, field(label, shown, "Copy it now. It will not be shown again."));
}

function feed(collection, { has_feed_token }, redraw) {
  async function make() {
    const { token } = await collection.post("/feed/token");
    await redraw({ feed: once("The feed’s address", location.origin + collection.file("/feed", { token })) });
  }
  const revoke = () => collection.delete("/feed/token").then(() => redraw());
  const confirm = () => ask("Revoke the feed’s address?", h("p", "Feed readers will be refused."), "Revoke", revoke);
  return [
    state(has_feed_token ? "You have an address for your feed reader." : "Follow the digests in a feed reader."),
    h(".row", has_feed_token ? small("Revoke the address", confirm) : small("Make an address", make)),
  ];
}

function webhook(collection, { webhook: host }, redraw) {
  async function save({ url }) {
    const { secret } = await collection.put("/watch/webhook", { url });
    await redraw({ webhook: once("The secret that signs them", secret) });
  }
  const edit = () => ask("Post digests to", field("Address", input("url", { required: true })), "Save", save);
  const remove = () => collection.delete("/watch/webhook").then(() => redraw());
  const confirm = () => ask("Remove the webhook?", h("p", "Its address and secret are forgotten."), "Remove", remove);
  return [
    state(host ? `Digests are posted to ${host}.` : "Post each digest to a program of yours."),
    h(".row", small(host ? "Replace the webhook" : "Set a webhook", edit), host && small("Remove", confirm)),
  ];
}

function recipients(collection, { notify }, redraw) {
  const now = notify.length ? `Digests are sent by ${notify.join(", ")}.` : "Nothing is sent.";
  if (!mayActAs("admin")) return state(`${now} An admin chooses the recipients.`);
  const save = ({ urls }) =>
    collection.put("/watch/notify", { urls: urls.split("\n").filter((url) => url.trim()) }).then(() => redraw());
  const hint = "One a line, such as mailtos://NAME:KEY@HOST. They replace the earlier ones; give none to send nothing.";
  const edit = () =>
    ask("Send digests to", field("Apprise URLs", h("textarea", { name: "urls", rows: 3 }), hint), "Save", save);
  return [state(now), h(".row", small("Set the recipients", edit))];
}

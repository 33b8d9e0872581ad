// The REST routes, and who is asking them.

import { showNotices } from "./kit/controls.js";
import { withQuery } from "./kit/router.js";
import { forBrowsers } from "./parts/remedies.js";

const ROOT = "/api/v1";
const ROLES = ["reader", "editor", "admin"];
const UNREACHABLE = "The server does not answer. Check your connection, and that truffler is still running.";
const LOGGED_OUT = "You are no longer logged in. Log in again in another tab, then try once more here.";

export const session = {};
export const mayActAs = (role) => ROLES.indexOf(session.user?.role) >= ROLES.indexOf(role);
export const refreshSession = async () => Object.assign(session, await request("GET", "/session"));

/** The routes under one address. `signal` ends the reading, but never a change. */
export class Routes {
  constructor(base = "", signal) {
    Object.assign(this, { base, signal });
  }
  /** The server's notices are shown at the foot of the window, unless `onNotices` takes them. */
  get = (path, query = {}, onNotices) =>
    request("GET", withQuery(this.base + path, query), { signal: this.signal, onNotices });
  post = (path, body = {}) => request("POST", this.base + path, { body });
  put = (path, body) => request("PUT", this.base + path, { body });
  patch = (path, body) => request("PATCH", this.base + path, { body });
  delete = (path) => request("DELETE", this.base + path);
  upload = (path, body, onProgress) => request("POST", this.base + path, { body, onProgress });
  file = (path, query = {}) => withQuery(ROOT + this.base + path, query);
  /** Saves a file. Unlike a plain link, it throws the server's error and shows its notices. */
  download = async (path, query = {}) => {
    const file = await request("GET", withQuery(this.base + path, query), { isFile: true });
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: file.name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  };
}

export class Collection extends Routes {
  constructor(name, signal) {
    super(`/collections/${encodeURIComponent(name)}`, signal);
    this.name = name;
  }
  page = (path = "") => this.base + path;
}

export const api = new Routes();

async function request(method, path, options = {}) {
  const token = session.csrf_token;
  const exchange = await send(method, path, options);
  const { status } = exchange;
  const isGood = status >= 200 && status < 300;
  const notices = JSON.parse(exchange.getResponseHeader("Truffler-Notices") ?? "[]").map(forBrowsers);
  if (options.onNotices) options.onNotices(notices);
  else showNotices(notices, options.signal);
  const response = options.isFile ? await unpacked(exchange, isGood) : exchange.response;
  if (isGood) return response;
  if ((status === 401 || status === 403) && session.user && path !== "/session") {
    // The user may have logged in or out in another tab.
    const { name } = session.user;
    const now = await request("GET", "/session");
    if (!now.user) throw Object.assign(new Error(LOGGED_OUT), { status, loggedOut: true });
    Object.assign(session, now);
    if (now.csrf_token !== token && now.user.name === name) return request(method, path, options);
  }
  const unexplained = status ? `The server answered with error ${status}. Try again in a moment.` : UNREACHABLE;
  throw Object.assign(new Error(forBrowsers(response?.error ?? unexplained)), { status });
}

/** A download's file under its name, or its error. */
async function unpacked(exchange, isGood) {
  if (!isGood) return new Response(exchange.response).json().catch(() => null);
  const name = /filename\*=UTF-8''(.*)/.exec(exchange.getResponseHeader("Content-Disposition"))[1];
  return new File([exchange.response], decodeURIComponent(name), { type: "application/octet-stream" });
}

// Not `fetch`, which cannot tell how far an upload has come.
function send(method, path, { body, signal, onProgress, isFile }) {
  // Once the user has left a page, its questions are never answered, so nothing of it runs on.
  return new Promise((resolve) => {
    if (signal?.aborted) return;
    const exchange = new XMLHttpRequest();
    const abort = () => exchange.abort();
    exchange.open(method, ROOT + path);
    exchange.responseType = isFile ? "blob" : "json";
    if (method !== "GET" && session.csrf_token) exchange.setRequestHeader("X-CSRF-Token", session.csrf_token);
    if (onProgress) exchange.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    signal?.addEventListener("abort", abort);
    exchange.onloadend = () => {
      signal?.removeEventListener("abort", abort);
      if (!signal?.aborted) resolve(exchange);
    };
    const isJson = body !== undefined && !(body instanceof FormData);
    if (isJson) exchange.setRequestHeader("Content-Type", "application/json");
    exchange.send(isJson ? JSON.stringify(body) : body);
  });
}

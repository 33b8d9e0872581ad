// Numbers, dates and addresses as people read them.

export const number = (value) => (value ?? 0).toLocaleString("en");
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const percent = (share) => (share === null || share === undefined ? "–" : `${Math.round(share * 100)}%`);
export const capital = (text) => (/^\S+\.\S/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1));

export function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  const value = bytes / 1000 ** power;
  return `${value.toFixed(power && value < 10 ? 1 : 0)} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

export function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (!minutes) return `${Math.floor(seconds)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const day = (stamp) => new Date(stamp).toLocaleDateString("en-GB", { dateStyle: "medium" });
export const moment = (stamp) => new Date(stamp).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export function address(url) {
  const bare = url.replace(/^https?:\/\/(www\.)?/, "").replace(/\/$/, "");
  try {
    // Marks that turn the direction of writing would let an address pass for another.
    return (/^https?:/.test(url) ? decodeURI : decodeURIComponent)(bare).replace(/\p{Cf}/gu, encodeURIComponent);
  } catch {
    return bare;
  }
}

/** Where a document or a hit came from, in a line. */
export function origin({ url, source_id }) {
  if (url.startsWith("file://upload/") && !url.includes("#")) return address(url).slice("file://upload/".length);
  if (url.startsWith("device://")) return address(url).replace(/^device:\/\/([^/]+)\//, "$1: ");
  return /^https?:/.test(url) ? address(url) : (source_id ?? address(url));
}

export const titleOf = (document) => document.title?.trim() || origin(document) || "Untitled";

export function language(code) {
  try {
    return new Intl.DisplayNames("en", { type: "language" }).of(code);
  } catch {
    return code;
  }
}

const KINDS = { html: "Web page", text: "Text", record: "Record", docx: "Word", xlsx: "Excel", pptx: "PowerPoint" };
export const kind = (type) =>
  Object.hasOwn(KINDS, type) ? KINDS[type] : type.length > 4 ? capital(type) : type.toUpperCase();

import { mayActAs } from "../api.js";
import { empty, linkButton } from "../kit/blocks.js";

/** What a collection without documents shows. */
export function vacancy(collection, status) {
  const title = "No documents yet";
  if (status.state === "running") {
    return empty(
      "trail",
      title,
      "A crawl is under way, and its finds will appear here.",
      linkButton(collection.page("/crawl"), "trail", "Watch the crawl"),
    );
  }
  if (!mayActAs("editor"))
    return empty("books", title, "An editor can fill this collection from the web or with files.");
  return empty(
    "books",
    title,
    "Say what you are looking for, and truffler gathers it from the web. Or bring files that you already have.",
    linkButton(collection.page("/start"), "trail", "Start a crawl", "primary"),
    linkButton(collection.page("/upload"), "upload", "Upload files"),
  );
}

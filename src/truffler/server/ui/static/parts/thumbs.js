import { iconButton, toast } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { titleOf } from "../kit/wording.js";

/** An editor's verdict on a document. Pressing the same thumb again takes it back. */
export function thumbs(collection, document, onChange) {
  let mark = document.mark;
  const thumb = (keep, name, verb, style) =>
    iconButton(name, `${verb} ${titleOf(document)}`, () => press(keep), {
      style,
      title: keep ? "Keep this, and look for more like it" : "Drop this, and avoid pages like it",
      "aria-pressed": mark === keep,
      "data-key": `${verb} ${document.id}`,
    });
  const [up, down] = [thumb(true, "thumb", "Keep", ""), thumb(false, "thumb-down", "Drop", ".against")];

  async function press(keep) {
    ({ mark } = await collection.put(`/documents/${document.id}/mark`, { keep: mark === keep ? null : keep }));
    up.setAttribute("aria-pressed", mark === true);
    down.setAttribute("aria-pressed", mark === false);
    toast(
      {
        true: "Kept. The crawl will look for more like it.",
        false: "Dropped. The crawl will avoid pages like it.",
        null: "Your verdict is taken back.",
      }[mark],
    );
    await onChange?.();
  }
  return h(".thumbs", up, down);
}

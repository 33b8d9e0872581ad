// The topic as it is typed, and as truffler reads it.

import { field, input, tick } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";

const PAUSE_IN_TYPING = 400;

export const lookingFor = ({ wanted, excluded }) => [
  "Looking for ",
  h("strong", wanted),
  excluded.map((phrase) => [", not ", h("strong", phrase)]),
];

/** The fields `topic` and `literal`. If the words hold a lead-in or an exclusion, their reading shows below them. */
export function topicField(collection, { topic, literal }, hint, attributes) {
  const words = input("topic", {
    value: topic,
    maxlength: 2000,
    placeholder: "coral reefs and bleaching",
    ...attributes,
  });
  const [sentence, box] = [
    h("p", { role: "status" }),
    tick("That is misread: take my words as they stand", { name: "literal", checked: literal }),
  ];
  const reading = h(".notice.good.stack.close.small", { hidden: !literal }, sentence, box);
  let timer;

  async function read() {
    const typed = words.value;
    const plain = typed.trim().split(/\s+/).join(" ");
    const isWorded = /[\p{L}\p{N}]/u.test(plain);
    // The reading is only a help, so the form works without it.
    const found = isWorded && (await collection.get("/topic/reading", { words: plain }).catch(() => null));
    if (typed !== words.value) return;
    reading.hidden = !box.control.checked && (!found || found.wanted === plain);
    fill(sentence, found && lookingFor(box.control.checked ? { wanted: plain, excluded: [] } : found));
  }
  words.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(read, PAUSE_IN_TYPING);
  });
  box.addEventListener("change", read);
  read();
  return { words, element: [field("Topic", words, hint), reading] };
}

// A new password is typed twice, since no mail can reset it.

import { field, input } from "../kit/controls.js";

const secret = (name) => input(name, { type: "password", required: true, minlength: 10, autocomplete: "new-password" });

export const newPasswordFields = (label) => [
  field(label, secret("password"), "At least 10 characters. A few unrelated words do well."),
  field("Type it again", secret("again")),
];

export function repeated({ password, again }) {
  if (password !== again) throw new Error("The two passwords differ. Type them again.");
  return password;
}

"""Office Math (OMML), the equations of Word and PowerPoint, as a line of text."""

from truffler.reading.notation import bracketed, fraction, subscript, superscript
from truffler.reading.xml import Element, attribute, local_name


def equation(element: Element) -> str:
    name = local_name(element)
    if name == "t":
        return element.text or ""
    if name.endswith("Pr") or name in ("del", "moveFrom"):
        return ""
    parts = [(local_name(child), equation(child)) for child in element]
    named, operands = dict(parts), [text for key, text in parts if key in ("e", "mr")]
    base = named.get("e", "")
    scripts = subscript(named.get("sub", "")) + superscript(named.get("sup", ""))

    def sign(setting: str, usual: str) -> str:
        stated = element.find(f"{{*}}{name}Pr/{{*}}{setting}")
        return usual if stated is None else attribute(stated, "val")

    written = {
        "f": lambda: fraction(named.get("num", ""), named.get("den", "")),
        **dict.fromkeys(("sSup", "sSub", "sSubSup"), lambda: base + scripts),
        "sPre": lambda: scripts + base,
        "rad": lambda: f"{superscript(named.get('deg', ''))}√{bracketed(base)}",
        "nary": lambda: f"{sign('chr', '∫')}{scripts} {base}",
        "d": lambda: sign("begChr", "(") + sign("sepChr", "|").join(operands) + sign("endChr", ")"),
        "func": lambda: f"{named.get('fName', '')} {base}",
        "limLow": lambda: base + subscript(named.get("lim", "")),
        "acc": lambda: base + sign("chr", "\u0302"),
        "mr": lambda: ", ".join(operands),
        **dict.fromkeys(("m", "eqArr"), lambda: "; ".join(operands)),
    }
    text = written[name]() if name in written else "".join(text for _, text in parts)
    # Without a space, 1 and 3/4 would read as 13/4.
    return f" {text} " if name == "f" else text.strip() if name != "r" else text

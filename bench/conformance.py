"""What the conformance benchmarks of whole files share."""

import json
from pathlib import Path


def check_folder(folder, fault):
    """Prints what `fault` finds in each file that the folder's expected.json lists. True if it finds anything."""
    cases = json.loads(Path(folder, "expected.json").read_text(encoding="utf-8"))
    faults = {name: found for name, expected in cases.items() if (found := fault(Path(folder, name), expected))}
    for name, found in faults.items():
        print(f"{name}: {found}")
    print(f"{len(cases) - len(faults)} of {len(cases)} as expected")
    return bool(faults)

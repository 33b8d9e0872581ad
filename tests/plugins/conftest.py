import sys

import pytest

from truffler.plugins import loading


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a package of one module, with entry points by group, and returns the folder that holds it."""
    folder, modules = tmp_path / "site-packages", []

    def install(module, code, groups):
        (info := folder / f"{module}-1.0.dist-info").mkdir(parents=True)
        (folder / f"{module}.py").write_text(code)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
        sections = (f"[{group}]\n" + "".join(f"{n} = {v}\n" for n, v in groups[group].items()) for group in groups)
        (info / "entry_points.txt").write_text("".join(sections))
        monkeypatch.syspath_prepend(folder)
        modules.append(module)
        return folder

    yield install
    loading._installed.cache_clear()
    for module in modules:
        sys.modules.pop(module, None)

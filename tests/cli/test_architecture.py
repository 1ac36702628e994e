"""Each folder includes only what the architecture page lets it use."""

import re

from harness import ROOT

ROWS = re.findall(
    r"^\| `([\w/]+)` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.M
)
USES = {
    folder: re.findall(r"`([\w/]+)`", uses) for folder, uses in ROWS if (ROOT / folder).is_dir()
}


def folder_of(path):
    return max((folder for folder in USES if path.startswith(folder + "/")), key=len, default=None)


def allowed(folder):
    reached = [folder]
    for known in reached:
        reached += set(USES[known]) - set(reached)
    return reached


def breaches(path, text):
    used = map(folder_of, re.findall(r'^#include "(.*)(?<!_config.h)"', text, re.M))
    return {(path, folder) for folder in used if folder and folder not in allowed(folder_of(path))}


def test_includes_follow_the_table():
    tops = {folder.split("/")[0] for folder in USES}
    files = [
        file for top in tops for file in (ROOT / top).rglob("*") if file.suffix in (".h", ".cpp")
    ]
    assert len(files) > 500
    assert (
        set().union(*(breaches(str(file.relative_to(ROOT)), file.read_text()) for file in files))
        == set()
    )


def test_a_planted_include_is_found():
    assert breaches("models/tpu/chip.h", '#include "compiler/ir/tensor/graph.h"')

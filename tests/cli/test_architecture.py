"""Each folder includes only what the architecture page lets it use."""

import re
from graphlib import CycleError, TopologicalSorter
from os.path import dirname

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


def sources():
    tops = {folder.split("/")[0] for folder in USES}
    return {
        str(file.relative_to(ROOT)): file.read_text()
        for top in tops
        for file in (ROOT / top).rglob("*")
        if file.suffix in (".h", ".cpp")
    }


def cycle_in(files):
    """Here every directory counts by itself, and no header is exempt."""
    sorter = TopologicalSorter()
    for path, text in files.items():
        included = {dirname(name) for name in re.findall(r'^#include "(.*)"', text, re.M)}
        sorter.add(dirname(path), *included - {dirname(path)})
    try:
        sorter.prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_includes_follow_the_table():
    files = sources()
    assert len(files) > 500
    assert set().union(*(breaches(path, text) for path, text in files.items())) == set()


def test_no_folders_include_each_other():
    assert cycle_in(sources()) is None


def test_planted_includes_are_found():
    assert breaches("models/tpu/observer.h", '#include "compiler/ir/tensor/graph.h"')
    assert cycle_in(sources() | {"models/tpu/planted.h": '#include "models/tpu/vpu/vpu_engine.h"'})

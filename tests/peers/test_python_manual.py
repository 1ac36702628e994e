"""The Python examples of the manual run, and print what it says."""

import re

import pytest
from harness import ROOT
from processes import run_python

EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.S | re.M)


@pytest.mark.parametrize("page", ["docs/python.md"])
def test_examples(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    programs, outputs = zip(*EXAMPLE.findall((ROOT / page).read_text()), strict=True)
    printed = run_python(tmp_path, "".join(programs))

    def without_long_numbers(text):  # cycles move with each improvement of the compiler
        return re.sub(r" *\d{4,}", " N", text)

    assert without_long_numbers(printed) == without_long_numbers("".join(outputs))

"""Builds firmware with the SDK, or with the stock tools alone."""

import subprocess

from harness import PROGRAM, ROOT

CC = PROGRAM.parent / "tensorvp-cc"
EXAMPLES = ROOT / "examples/firmware"
STOCK = "riscv64-unknown-elf-gcc -O2 -march=rv64imac -mabi=lp64 -mcmodel=medany".split()
PICOLIBC = ["--specs=picolibc.specs", "--oslib=semihost"]
AT_RAM = "-Wl,--defsym=__flash=0x80000000,--defsym=__ram=0x80100000"
WARNINGS = ["-Wall", "-Wextra", "-Werror", "-Wno-array-bounds"]
PRELUDE = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tvp/firmware.h>
#define CHECK(condition) if (!(condition)) { printf("failed: %s\\n", #condition); exit(1); }
"""


def compile_c(tvp, source, command, name="test.c"):
    (tvp.folder / name).write_text(source)
    subprocess.run([*command, name, "-o", "test.elf"], cwd=tvp.folder, check=True)
    return "test.elf"


def build(tvp, source, *options):
    return compile_c(tvp, source, [CC, "-O2", "-g", *WARNINGS, *options])


def example(tvp, name, *options):
    return build(tvp, (EXAMPLES / f"{name}.c").read_text(), *options)


def program(tvp, body, before=""):
    """A program whose main has this body."""
    return build(tvp, f"{PRELUDE}{before}\nint main(void) {{\n{body}\nreturn 0;\n}}\n")


def passes(tvp, elf, *options):
    """The report of a run that must end well."""
    return tvp.json("run", elf, *options)


def fails(tvp, elf, *options):
    """The message of a run in which the simulated system must fail."""
    done = tvp.call("run", elf, *options)
    assert done.returncode == 1, done.stderr
    return done.stderr

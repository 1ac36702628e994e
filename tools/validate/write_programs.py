"""Writes the measured JAX programs as StableHLO, for `tensorvp validate --programs FOLDER`."""

import argparse
from pathlib import Path

import jax
from jax_programs import PROGRAMS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, program in PROGRAMS.items():
        text = jax.jit(program.function).lower(*program.arguments).as_text()
        (folder / f"{name}.mlir").write_text(text)
    print(f"{len(PROGRAMS)} programs are in {folder}")


if __name__ == "__main__":
    main()

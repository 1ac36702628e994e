"""Plant one fault at a time in the RTL, and see whether `tensorvp cosim` finds it.

Yosys picks the faults, and puts them all into one netlist behind a selector, so one build serves. A
fault that the bench misses must be proved to change nothing.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

HERE = Path(__file__).parent
BUILD = Path("build/tools")
ORIGINAL = BUILD / "original.il"
SIZE = "-chparam Rows 3 -chparam Cols 3 -chparam Lanes 2"  # as in mutant_design.cpp
SELECTOR = re.compile(r" -ctrl \S+ \d+ \d+")


def yosys(*commands: str) -> None:
    script = "\n".join(commands)
    subprocess.run(["yosys", "-q", "-s", "/dev/stdin"], input=script, text=True, check=True)


def build_mutants(count: int, seed: int) -> list[str]:
    """Returns Yosys's command for each mutant, from number 1 on."""
    listing = BUILD / "mutants.ys"
    yosys(
        f"read_verilog -sv -defer {' '.join(map(str, sorted(Path('rtl/mxu').glob('*.sv'))))}",
        f"hierarchy -top systolic_array {SIZE}; rename -top systolic_array",
        "proc; opt_expr; opt_clean; wreduce; opt_clean; rename -enumerate t:$dff t:$adff",
        f"write_rtlil {ORIGINAL}",
        f"mutate -list {count} -seed {seed} -ctrl mutant 16 1 -o {listing}",
    )
    mutants = listing.read_text().splitlines()
    yosys(f"read_rtlil {ORIGINAL}", *mutants, f"opt_clean; write_verilog -noattr {BUILD}/mutants.v")
    subprocess.run(["cmake", BUILD, f"-DTVP_DESIGN={HERE.absolute()}"], check=True)
    subprocess.run(["cmake", "--build", BUILD, "--target", "mutants"], check=True)
    return mutants


def is_killed(number: int, vectors: int) -> bool:
    command = [str(BUILD / "bin/mutants"), "cosim", f"--vectors={vectors}"]
    environment = os.environ | {"MUTANT": str(number)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode != 0 and "mismatch on cycle" not in done.stderr:
        sys.exit(f"mutant {number} broke the bench itself: {done.stderr}")
    return done.returncode != 0


def adder_of(mutant: str) -> str | None:
    if re.search(r"-module \S*(bf16_m|leading_zeros)", mutant):
        return "bf16_mac"
    return "int8_mac" if "-module int8_mac" in mutant else None


def is_equivalent(mutant: str) -> bool:
    """Proves that no output of the adder, or no input of a register or adder, can ever differ."""
    top = adder_of(mutant) or "systolic_array"
    cuts = "t:$dff t:$adff t:bf16_mac t:int8_mac"
    flatten = f"hierarchy -top {top}; setattr -set keep_hierarchy 1 t:*_mac; flatten; opt_clean"
    flatten += f"; expose -evert {cuts}; rename {top}"
    with tempfile.TemporaryDirectory() as folder:
        yosys(
            f"read_rtlil {ORIGINAL}; {flatten} original; design -stash saved",
            f"read_rtlil {ORIGINAL}",
            SELECTOR.sub("", mutant),
            f"{flatten} mutant; design -copy-from saved original",
            "miter -equiv -flatten original mutant miter; hierarchy -top miter",
            f"opt_merge; opt_expr; opt_clean; techmap; aigmap; write_aiger {folder}/miter.aig",
        )
        command = ["yosys-abc", "-c", "read miter.aig; strash; iprove"]
        return "UNSATISFIABLE" in subprocess.check_output(command, cwd=folder, text=True)


def verdict_of(vectors: int, number: int, mutant: str) -> str:
    if is_killed(number, vectors):
        return "killed"
    if is_equivalent(mutant):
        verdict = "proved equivalent"
    else:
        verdict = "killed by a longer run" if is_killed(number, 25 * vectors) else "SURVIVED"
    print(f"{number:4} {verdict}: {SELECTOR.sub('', mutant)}", flush=True)
    return verdict


def check_the_checks(mutants: list[str], verdicts: list[str], vectors: int) -> None:
    """The bench must pass the original, and the prover must not clear a mutant that was killed."""
    if is_killed(0, vectors):
        sys.exit("the bench fails the original")
    killed = [i for i, verdict in enumerate(verdicts) if verdict == "killed"]
    for i in {adder_of(mutants[i]): i for i in killed}.values():
        if is_equivalent(mutants[i]):
            sys.exit(f"the prover clears mutant {i + 1}, which the bench killed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--vectors", type=int, default=20000)
    args = parser.parse_args()
    mutants = build_mutants(args.count, args.seed)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        numbers = range(1, len(mutants) + 1)
        verdicts = list(pool.map(partial(verdict_of, args.vectors), numbers, mutants))
    check_the_checks(mutants, verdicts, args.vectors)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common())
    print(f"{len(mutants)} mutants: {counts}")
    sys.exit(1 if "SURVIVED" in verdicts else 0)


if __name__ == "__main__":
    main()

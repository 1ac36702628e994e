"""Seeded random RV64IMAC programs, which log all their registers every few instructions."""

import random

REGISTER = "add sub sll slt sltu xor srl sra or and addw subw sllw srlw sraw".split()
REGISTER += "mul mulh mulhsu mulhu div divu rem remu mulw divw divuw remw remuw".split()
IMMEDIATE = "addi slti sltiu xori ori andi addiw".split()
SHIFTS = {"slli": 64, "srli": 64, "srai": 64, "slliw": 32, "srliw": 32, "sraiw": 32}
MEMORY = "lb lh lw ld lbu lhu lwu sb sh sw sd".split()
BRANCHES = "beq bne blt bge bltu bgeu".split()
ATOMIC = [f"amo{name}" for name in "swap add xor and or min max minu maxu".split()]
COMPRESSED = "addi addiw li lui slli srli srai andi mv add sub xor or and subw addw".split()
COMPRESSED += "addi16sp addi4spn lw ld sw sd lwsp ldsp swsp sdsp j jr jalr beqz bnez".split()
OTHERS = "lui auipc jal jalr fence fence.i".split()
MNEMONICS = {*REGISTER, *IMMEDIATE, *SHIFTS, *MEMORY, *BRANCHES, *OTHERS}
MNEMONICS |= {f"{name}.{width}" for name in [*ATOMIC, "lr", "sc"] for width in "wd"}
MNEMONICS |= {f"c.{name}" for name in COMPRESSED}

CORNERS = [
    0,
    1,
    2,
    -1,
    -2,
    31,
    32,
    63,
    64,
    2**31 - 1,
    2**31,
    -(2**31),
    2**32 - 1,
    2**32,
    2**63 - 1,
    -(2**63),
]
LOG = "x4"  # points into the log, and is the one register that is never a target
SCRATCH_BYTES = 3 * 4096
BETWEEN_LOGS = 16


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def target(self, lowest=0, highest=31):
        name = f"x{self.random.randint(lowest, highest)}"
        return "x5" if name == LOG else name

    def source(self):
        return f"x{self.random.randrange(32)}"

    def signed(self, bits):
        low, high = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1
        return self.random.choice([low, high, -1, 1, *[self.random.randint(low, high)] * 4])

    def value(self):
        if self.random.random() < 0.4:
            return self.random.choice(CORNERS)
        return self.random.getrandbits(self.random.choice([8, 32, 64, 64]))

    def point(self, base, alignment=1):
        """At scratch memory, often by the end of a page, with room for any offset."""
        place = self.random.choice([self.random.randint(2048, SCRATCH_BYTES - 2064), 4093, 8190])
        return f"la {base}, scratch + {place // alignment * alignment}"

    def skipped(self):
        return f"addi {self.target()}, {self.source()}, 1; 1:"

    def plain(self, name):
        rd, a, b, base = self.target(), self.source(), self.source(), self.target(1)
        if name in REGISTER:
            return f"{name} {rd}, {a}, {b}"
        if name in IMMEDIATE:
            return f"{name} {rd}, {a}, {self.signed(12)}"
        if name in SHIFTS:
            return f"{name} {rd}, {a}, {self.random.randrange(SHIFTS[name])}"
        if name in MEMORY:
            point, offset = self.point(base), self.random.choice([0, self.signed(12)])
            return f"{point}; {name} {rd}, {offset}({base})"
        if name in BRANCHES:
            forward = f"{name} {a}, {b}, 1f; {self.skipped()}"
            backward = f"j 3f; 2: j 1f; 3: {name} {a}, {b}, 2b; {self.skipped()}"
            return self.random.choice([forward, backward])
        if name in ("lui", "auipc"):
            return f"{name} {rd}, {self.signed(20) % 2**20}"
        if name == "jal":
            return f"jal {rd}, 1f; {self.skipped()}"
        if name == "jalr":
            offset = self.signed(11)
            odd = self.random.randrange(2)
            return (
                f"la {base}, 1f - {offset} + {odd}; jalr {rd}, {offset}({base}); {self.skipped()}"
            )
        return name

    def atomic(self, name):
        base = self.target(1)
        point = self.point(base, 4 if name.endswith("w") else 8)
        name_with_order = name + self.random.choice(["", ".aq", ".rl", ".aqrl"])
        store = f"sc{name[-2:]} {self.target()}, {self.source()}, ({base})"
        if name.startswith("lr"):
            rd = self.target()
            return f"{point}; {name_with_order} {'x0' if rd == base else rd}, ({base}); {store}"
        return f"{point}; {name_with_order} {self.target()}, {self.source()}, ({base})"

    def compressed(self, name):
        rd, near, other = self.target(1), self.target(8, 15), self.target(8, 15)
        pick = self.random.randrange
        size = 8 if name in ("ld", "sd", "ldsp", "sdsp") else 4
        setup, after = "", ""
        if name in ("addi", "addiw", "li"):
            operands = f"{rd}, {self.signed(6) or 1}"
        elif name == "lui":
            operands = f"{self.target(3)}, {(self.signed(6) or 1) % 2**20}"
        elif name in ("slli", "srli", "srai"):
            operands = f"{rd if name == 'slli' else near}, {pick(1, 64)}"
        elif name == "andi":
            operands = f"{near}, {self.signed(6)}"
        elif name in ("mv", "add"):
            operands = f"{rd}, {self.target(1)}"
        elif name == "addi16sp":
            operands = f"sp, {16 * (self.signed(6) or 1)}"
        elif name == "addi4spn":
            operands = f"{near}, sp, {4 * pick(1, 256)}"
        elif name.endswith("sp"):
            setup, operands = self.point("sp"), f"{rd}, {size * pick(64)}(sp)"
        elif name in ("lw", "ld", "sw", "sd"):
            setup, operands = self.point(other), f"{near}, {size * pick(32)}({other})"
        elif name in ("j", "beqz", "bnez"):
            operands, after = "1f" if name == "j" else f"{near}, 1f", self.skipped()
        elif name in ("jr", "jalr"):
            setup, operands, after = f"la {rd}, 1f", rd, self.skipped()
        else:
            operands = f"{near}, {other}"
        return f"{setup}; .option rvc; c.{name} {operands}; .option norvc; {after}"

    def instruction(self, name):
        if name.startswith("c."):
            return self.compressed(name[2:])
        return self.atomic(name) if name.endswith((".w", ".d")) else self.plain(name)

    def program(self, count):
        """Returns its lines, and the size of its state: the scratch memory, then the log."""
        names = sorted(MNEMONICS)
        lines = [f"li x{number}, {self.value()}" for number in range(1, 32)]
        lines.append(f"la {LOG}, scratch + {SCRATCH_BYTES}")
        for _ in range(count // BETWEEN_LOGS):
            lines += [f"li {self.target()}, {self.value()}" for _ in range(6)]
            lines += [self.instruction(self.random.choice(names)) for _ in range(BETWEEN_LOGS)]
            lines += [f"sd x{number}, {8 * number}({LOG})" for number in range(32)]
            lines.append(f"addi {LOG}, {LOG}, 256")
        return lines, SCRATCH_BYTES + count // BETWEEN_LOGS * 256

"""No cell of a trace or a topology lands under another title, and no title is passed over."""

import pytest


def play(tvp, text, name="t.csv"):
    (tvp.folder / name).write_text(text)
    return "memory", name, "-p", "hbm2-stack"


@pytest.mark.parametrize(
    "text",
    [
        'address,op,cycle,notes\n0x40,READ,"1,500,000",x\n',
        "address;op;cycle;notes\n0x40;READ;1 500 000;7 rows\n",
        "address\top\tcycle\tnotes\n0x40\tREAD\t1 500 000\tx\n",
        "address\t\top\tcycle\n0x40\tREAD\t\t1500000\n",
        "address,notes,op,cycle\n0x40,cold read,READ,1500000\n",
        "address,notes,op,cycle\n0x40,,READ,1500000\n",
        "# address,op,time_us\n0x40,READ,1500\n",
    ],
)
def test_a_trace_keeps_its_cells_apart(tvp, text):
    clean = tvp.json(*play(tvp, "0x40 READ 1500000\n", "clean.trace"))
    assert tvp.json(*play(tvp, text))["cycles"] == clean["cycles"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("address,op,bytes,cycle,note\n0x40,READ,,1500,7 rows\n", "field 3 is missing"),
        ('address,op,bytes,cycle\n0x40,READ,"1,024"\n', "'1,024' is not a length"),
        ("address,op,latency_ns\n0x40,READ,15\n", "latency_ns"),
        ("# pa,op,time_us\n0x40,READ,1500\n", "t.csv:1: this comment looks like a header"),
        ("# address,op,time\n0x40,READ,1500\n", "has no unit"),
    ],
)
def test_an_unclear_trace_is_refused(tvp, text, cause):
    assert cause in tvp.refusal(*play(tvp, text))


def test_a_piped_dramsys_trace_must_say_how_its_clocks_count(tvp):
    done = tvp.call("memory", "/dev/stdin", input="10: read 0x40\n")
    assert done.returncode == 2 and ".rstl" in done.stderr


def topology(tvp, text):
    (tvp.folder / "t.csv").write_text(text)
    return "run", "t.csv", "--timing-only"


@pytest.mark.parametrize(
    ("title", "value"),
    [
        ("Heads", "12"),
        ("Num Repeats", "12"),
        ("Repeat", "x3"),
        ("Dilation", '"(2, 2)"'),
        ("paddings", '"(1, 1)"'),
        ("Padding Mode", "same"),
        ("Type", "depthwise"),
        ("Depthwise", "TRUE"),
        ("Weight dtype", "int8"),
    ],
)
def test_a_column_that_would_change_a_layer_is_refused(tvp, title, value):
    message = tvp.refusal(*topology(tvp, f"Layer,M,N,K,{title}\nfc,8,16,32,{value}\n"))
    assert "t.csv:2" in message and (title in message or value.strip('"') in message)


@pytest.mark.parametrize(
    "text",
    [
        'Layer,M,N,K,FLOPs,Dilation,Depthwise,Type,note 1\nfc,8,16,32,8192,"(1, 1)",no,dense,3\n',
        "Layer,M,N,K\n# Layer,K,N,M\nfc,8,16,32\n",
    ],
)
def test_what_changes_no_layer_is_passed_over(tvp, text):
    assert tvp.json(*topology(tvp, text))["layers"][0]["product"] == [1, 8, 16, 32]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Layer,M,N,K\n#1,8,16,32\nfc,8,8,8\n", "'#1'"),
        ("Layer,M,N,K\nfc,8,8,8\nSubtotal,8,8,8\n", "subtotal"),
        ("Batch Sz,M,N,K\n4,8,8,8\n", "Batch Sz"),
    ],
)
def test_an_unclear_row_is_refused(tvp, text, cause):
    assert cause in tvp.refusal(*topology(tvp, text))

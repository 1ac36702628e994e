"""Run one square product in SCALE-Sim, on a TPU v4's array, without writing its traces."""

import sys
import tempfile
from pathlib import Path

from scalesim.scale_sim import scalesim

CONFIG = """
[general]
run_name = product
[architecture_presets]
ArrayHeight = 128
ArrayWidth = 128
Dataflow = ws
IfmapSramSzkB = 6144
FilterSramSzkB = 6144
OfmapSramSzkB = 4096
IfmapOffset = 0
FilterOffset = 10000000
OfmapOffset = 20000000
Bandwidth = 1024
ReadRequestBuffer = 32
WriteRequestBuffer = 32
[layout]
IfmapCustomLayout = False
IfmapSRAMBankBandwidth = 128
IfmapSRAMBankNum = 8
IfmapSRAMBankPort = 2
FilterCustomLayout = False
FilterSRAMBankBandwidth = 128
FilterSRAMBankNum = 8
FilterSRAMBankPort = 2
[sparsity]
SparsitySupport = false
[run_presets]
InterfaceBandwidth = CALC
UseRamulatorTrace = False
"""


def main() -> None:
    side = int(sys.argv[1])
    texts = {
        "config": CONFIG,
        "topology": f"Layer,M,N,K,\nproduct,{side},{side},{side},\n",
        "layout": "Layer,\n",
    }
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: f"{folder}/{name}" for name in texts}
        for name, text in texts.items():
            Path(paths[name]).write_text(text)
        simulator = scalesim(save_disk_space=True, verbose=False, input_type_gemm=True, **paths)
        simulator.run_scale(top_path=folder)
        print(Path(folder, "product/COMPUTE_REPORT.csv").read_text())


if __name__ == "__main__":
    main()

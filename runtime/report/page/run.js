const ACTIVITIES = {
  useful: ["multiplying", PALETTE[0]],
  padding: ["multiplying padding", "#7fa8dc"],
  weight_loads: ["shifting weights in", "#a9c9a0"],
  dependences: ["waiting for running sums", "#e3b7a0"],
  fill_and_drain: ["filling, draining and idle MXUs", "#c3cbd8"],
  busy: ["computing on the VPU", "#17406f"],
  start: ["starting: launch and first operands", PALETTE[1]],
  load: ["waiting for a load", PALETTE[3]],
  store: ["waiting for a store", PALETTE[6]],
  mxu: ["waiting for the MXU", PALETTE[5]],
  vpu: ["waiting for the VPU", PALETTE[2]],
  sparsecore: ["waiting for a SparseCore", PALETTE[7]],
  unit: ["waiting for a unit of your own", "#b0529c"],
  sync: ["waiting at a barrier", "#5d6b82"],
  network: ["waiting for the network", PALETTE[4]],
  issue: ["waiting for the scalar core", "#c7b42e"],
  vmem: ["waiting for VMEM's ports", "#7d4a2d"],
  finish: ["finishing: last results and other cores", PALETTE[8]],
};
const COLOURS = { mxu: PALETTE[0], vpu: PALETTE[2], dma: PALETTE[1], hbm: PALETTE[3], ici: PALETTE[4], sparsecore: PALETTE[7], unit: "#b0529c" };

function roofline() {
  const ridge = data.peak_flops / data.hbm_bytes_per_second;
  const layers = data.layers.filter((layer) => layer.macs > 0 && layer.cycles > 0);
  const intensities = layers.filter((layer) => layer.hbm_bytes > 0).map((layer) => (2 * layer.macs) / layer.hbm_bytes);
  const [low, high] = [least([...intensities, ridge / 10]), 1.5 * most([...intensities, 5 * ridge])];
  const longest = most(layers.map((layer) => layer.cycles));
  const dots = layers.map((layer) => ({
    x: Math.min(high, (2 * layer.macs) / layer.hbm_bytes),
    y: (2 * layer.macs) / (layer.cycles * cycleSeconds),
    colour: COLOURS[layer.bound],
    radius: 2.5 + 4.5 * Math.sqrt(layer.cycles / longest),
    tip: `${layer.name}: ${grouped(layer.cycles)} cycles, ${percent(layer.utilisation)} of the peak`,
  }));
  const roof = [[low, low * data.hbm_bytes_per_second], [ridge, data.peak_flops], [high, data.peak_flops]];
  const bounds = [...new Set(layers.map((layer) => layer.bound))];
  return [
    scatter(dots, [roof], ["operations for each byte of HBM traffic", ""], ["rate", "OP/s"]),
    legend(bounds.map((bound) => [`bound by ${bound}`, COLOURS[bound]])),
  ];
}

const timeParts = (time, whole) => Object.entries(ACTIVITIES).filter(([key]) => time[key]).map(
  ([key, [name, colour]]) => [time[key] / whole, colour, `${name}: ${grouped(time[key])} cycles`]);

const stalls = () => bars(Object.entries(ACTIVITIES).filter(([key]) => data.time[key]).map(([key, [name]]) =>
  [name, timeParts({ [key]: data.time[key] }, most(Object.values(data.time))), percent(data.time[key] / data.cycles)]));

// A plane for each z. A chip draws the half of each link on which it sends, and z's as diagonals.
function linkHeat() {
  const [nx, ny, nz] = data.slice.shape;
  const heat = (share) => `hsl(${215 - 215 * Math.min(share, 1)} ${25 + 55 * Math.min(share, 1)}% 52%)`;
  const ways = { "x+": [5, 0], "x-": [-5, 0], "y+": [0, 5], "y-": [0, -5], "z+": [2.5, -2.5], "z-": [-2.5, 2.5] };
  const pitch = Math.min(56, 1150 / nx, Math.max(17, 1100 / nx / Math.min(nz, 4)));
  const planes = Array.from({ length: nz }, () =>
    make("svg", { viewBox: `0 0 ${10 * nx} ${10 * ny}`, style: `width:${pitch * nx}px` }));
  for (const [chip, port, thousandths] of data.slice.links) {
    const at = [chip % nx, Math.floor(chip / nx) % ny, Math.floor(chip / nx / ny)];
    const [x, y] = [10 * at[0] + 5, 10 * at[1] + 5];
    const [dx, dy] = ways[port];
    planes[at[2]].append(make("line",
      { x1: x + dx / 6, y1: y + dy / 6, x2: x + 0.93 * dx, y2: y + 0.93 * dy, stroke: heat(thousandths / 1000), "stroke-width": 1.3 },
      make("title", {}, `[${at}] ${port}: ${percent(thousandths / 1000)}`)));
  }
  return [
    make("div", { class: "planes" }, planes.map((plane, z) => make("div", {}, nz > 1 ? `z = ${z}` : "", plane))),
    legend([0, 0.25, 0.5, 0.75, 1].map((share) => [`${100 * share}%`, heat(share)])),
  ];
}

const layerTable = () => table([
  ["start", (layer) => layer.start, grouped],
  ["layer", (layer) => layer.name],
  ["operators", (layer) => layer.operators],
  ["M\u00d7N\u00d7K", (layer) => layer.product.slice(layer.product[0] > 1 ? 0 : 1).join("\u00d7")],
  ["cycles", (layer) => layer.cycles, grouped],
  ["MXU use", (layer) => layer.utilisation, percent],
  ["HBM", (layer) => layer.hbm_bytes, (bytes) => prefixed(bytes, "B")],
  ["energy", (layer) => layer.energy_joules, (joules) => prefixed(joules, "J")],
  ["bound", (layer) => layer.bound],
  ["time", (layer) => 1 - (layer.time.useful ?? layer.time.busy ?? 0) / (layer.cycles || 1), (_, layer) => stack(timeParts(layer.time, layer.cycles))],
], data.layers);

const functionParts = (row) => [
  [row.self_cycles - row.stalled_cycles - row.asleep_cycles, row.address === null ? PALETTE[8] : PALETTE[0], "running"],
  [row.stalled_cycles, PALETTE[3], "stalled"],
  [row.asleep_cycles, PALETTE[2], "asleep"],
].map(([cycles, colour, name]) => [ratio(cycles, data.cycles), colour, `${name}: ${grouped(cycles)} cycles`]);

const functionTable = () => table([
  ["core", (row) => row.core],
  ["function", (row) => row.name],
  ["self cycles", (row) => row.self_cycles, grouped],
  ["total cycles", (row) => row.total_cycles, grouped],
  ["calls", (row) => row.calls, grouped],
  ["stalled", (row) => row.stalled_cycles, grouped],
  ["asleep", (row) => row.asleep_cycles, grouped],
  ["share of the run", (row) => row.self_cycles, (_, row) => stack(functionParts(row))],
], data.functions);

show(heading(`${data.workload} on ${data.platform}`,
  [data.precision, data.slice?.topology, ...data.set].filter(Boolean).join(", "), ...data.notes,
  ...(data.measured_error ? [`The model is off by ${data.measured_error.text}.`] : [])));
if (data.error) show(make("p", { class: "error" }, data.error));
show(
  figures([
    ["time", prefixed(data.seconds, "s")],
    ["cycles", grouped(data.cycles)],
    ["MXU use", percent(ratio(data.totals.cycles_at_peak, data.cycles))],
    ["HBM use", percent(ratio(data.totals.hbm_bytes, data.seconds * data.hbm_bytes_per_second))],
    ["energy", prefixed(data.energy_joules, "J")],
    ["mean power", prefixed(ratio(data.energy_joules, data.seconds), "W")],
  ]),
  section("timeline", "Timeline", "How busy each unit is. Drag to zoom in, and double-click to zoom out.", timeline(COLOURS)),
  section("roofline", "Roofline", "A dot for each layer that multiplies; larger ones take longer.", roofline(), true),
  section("stalls", "Where the cycles go", "For the first MXU, or the VPU in layers with no product.",
    [stalls(), make("h2", { id: "energy", style: "margin:16px 0 6px" }, "Energy"), energy()], true),
);
if (data.functions) show(section("functions", "Time by function",
  data.functions.every((row) => row.exact) ? "Total cycles include those of what a function calls."
    : "Self cycles are sampled where calls are not given. With --profile, all are counted.",
  functionTable()));
if (data.slice) show(section("links", "Link heat", "The share of the run in which each link sends.", linkHeat()));
show(section("layers", "Layers",
  data.layer_count > data.layers.length ? `The longest ${grouped(data.layers.length)} of ${grouped(data.layer_count)}.` : "Click a heading to sort.",
  layerTable()));
showBlocks();

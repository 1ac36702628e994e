const ACTIVITIES = {
  busy: ["computing", PALETTE[0]],
  start: ["starting: launch and first operands", PALETTE[1]],
  load: ["waiting for a load", PALETTE[3]],
  store: ["waiting for a store", PALETTE[6]],
  mxu: ["waiting for the MXU", PALETTE[5]],
  vpu: ["waiting for the VPU", PALETTE[2]],
  sparsecore: ["waiting for a SparseCore", PALETTE[7]],
  sync: ["waiting at a barrier", "#5d6b82"],
  network: ["waiting for the network", PALETTE[4]],
  issue: ["waiting for the scalar core", "#c7b42e"],
  vmem: ["waiting for VMEM's ports", "#7d4a2d"],
  finish: ["finishing: last results and other cores", PALETTE[8]],
};
const COLOURS = { mxu: PALETTE[0], vpu: PALETTE[2], dma: PALETTE[1], hbm: PALETTE[3], ici: PALETTE[4], sparsecore: PALETTE[7] };
const ratio = (part, whole) => (part && whole ? part / whole : 0);
const cycleSeconds = ratio(data.seconds, data.cycles);

// Drag to zoom in, and double-click to see it all again.
function timeline() {
  const { bin_cycles: binCycles, lanes } = data.timeline;
  const [width, left, row] = [1200, 140, lanes.length > 30 ? 11 : 16];
  const height = row * (lanes.length + 1) + 22;
  const canvas = make("canvas", { width: 2 * width, height: 2 * height, role: "img" });
  const pen = canvas.getContext("2d");
  let [first, last] = [0, data.cycles || 1];
  const place = (cycle) => left + ((cycle - first) / (last - first)) * (width - left);
  const cycleAt = (x) => first + ((x - left) / (width - left)) * (last - first);
  const pointed = (event) => cycleAt(Math.max(left, (event.offsetX * width) / canvas.clientWidth));

  function drawLane({ name, busy }, top) {
    pen.fillStyle = COLOURS[name.match(/[a-z]+(?=\d*$)/)[0]];
    for (let x = left; x < width; x += 0.5) {
      const from = Math.floor(cycleAt(x) / binCycles);
      const bins = [...busy.slice(from, Math.max(from + 1, cycleAt(x + 0.5) / binCycles))];
      const share = sum(bins.map((letter) => letter.charCodeAt(0) - 97)) / 25 / (bins.length || 1);
      pen.fillRect(x, top + (row - 2) * (1 - share), 0.5, (row - 2) * share);
    }
  }

  function draw() {
    pen.setTransform(2, 0, 0, 2, 0, 0);
    pen.clearRect(0, 0, width, height);
    pen.font = `${Math.min(11, row - 1)}px system-ui, sans-serif`;
    data.layers.forEach((layer, i) => {
      const [from, to] = [Math.max(left, place(layer.start)), place(layer.start + layer.cycles)];
      pen.fillStyle = i % 2 ? "#8a94a355" : "#8a94a399";
      if (to > from) pen.fillRect(from, 0, to - from, row - 2);
    });
    lanes.forEach((lane, i) => drawLane(lane, row * (i + 1)));
    pen.fillStyle = getComputedStyle(document.body).color;
    pen.textAlign = "left";
    ["layers", ...lanes.map((lane) => lane.name)].forEach((name, i) => pen.fillText(name, 0, row * (i + 1) - 4));
    for (let tick = 0; tick <= 8; ++tick) {
      const x = left + (tick * (width - left)) / 8;
      pen.textAlign = tick === 0 ? "left" : tick === 8 ? "right" : "center";
      pen.fillText(prefixed(cycleAt(x) * cycleSeconds, "s"), x, height - 4);
    }
  }

  let pressedAt = 0;
  canvas.onmousedown = (event) => (pressedAt = pointed(event));
  canvas.onmouseup = (event) => {
    const [from, to] = [pressedAt, pointed(event)].sort((a, b) => a - b);
    if (to - from > Math.max(4 * binCycles, (last - first) / 300)) [first, last] = [from, to];
    draw();
  };
  canvas.ondblclick = () => {
    [first, last] = [0, data.cycles || 1];
    draw();
  };
  canvas.onmousemove = (event) => {
    const layer = data.layers.findLast((one) => one.start <= pointed(event));
    canvas.title = `cycle ${grouped(Math.round(pointed(event)))}: ${layer?.name ?? ""}`;
  };
  draw();
  return canvas;
}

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

function energy() {
  const { dynamic_joules: used, static_joules: idle } = data.energy;
  const parts = Object.keys(used).filter((part) => used[part] + idle[part] > 0);
  const largest = most(parts.map((part) => used[part] + idle[part]));
  const kinds = [["dynamic", PALETTE[0], used], ["static", PALETTE[8], idle]];
  return [
    bars(parts.map((part) => [
      part,
      kinds.map(([name, colour, of]) => [of[part] / largest, colour, `${name}: ${prefixed(of[part], "J")}`]),
      prefixed(used[part] + idle[part], "J"),
    ])),
    legend(kinds),
  ];
}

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
  ["time", (layer) => 1 - (layer.time.busy ?? 0) / (layer.cycles || 1), (_, layer) => stack(timeParts(layer.time, layer.cycles))],
], data.layers);

show(heading(`${data.workload} on ${data.platform}`,
  [data.precision, data.slice?.topology, ...data.set].filter(Boolean).join(", "), ...data.notes));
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
  section("timeline", "Timeline", "How busy each unit is. Drag to zoom in, and double-click to zoom out.", timeline()),
  section("roofline", "Roofline", "A dot for each layer that multiplies; larger ones take longer.", roofline(), true),
  section("stalls", "Where the cycles go", "For the first MXU, or the VPU in layers with no product.",
    [stalls(), make("h2", { id: "energy", style: "margin:16px 0 6px" }, "Energy"), energy()], true),
);
if (data.slice) show(section("links", "Link heat", "The share of the run in which each link sends.", linkHeat()));
show(section("layers", "Layers",
  data.layer_count > data.layers.length ? `The longest ${grouped(data.layers.length)} of ${grouped(data.layer_count)}.` : "Click a heading to sort.",
  layerTable()));

const STALLS = {
  issuing: ["issuing", PALETTE[0]],
  dependency: ["waiting for arithmetic", PALETTE[1]],
  pipe: ["waiting for a busy pipe", PALETTE[2]],
  shared: ["waiting for shared memory", PALETTE[5]],
  memory: ["waiting for caches or DRAM", PALETTE[3]],
  page_fault: ["waiting for a page", PALETTE[6]],
  barrier: ["waiting at a barrier", PALETTE[4]],
  fetch: ["waiting for an instruction", PALETTE[7]],
  idle: ["with no warp", PALETTE[8]],
};
const gpu = data.gpu;
const sides = (sizes) => sizes.slice(0, Math.max(1, sizes.findLastIndex((size) => size > 1) + 1)).join("\u00d7");
const shareBars = (entries, colour) => bars(entries.filter(([, share]) => share != null).map(
  ([name, share]) => [name.replace("_", " "), [[Math.min(share, 1), colour, name]], percent(share)]));
const stallParts = (stalls) => Object.entries(STALLS).filter(([key]) => stalls[key] > 0).map(
  ([key, [name, colour]]) => [stalls[key], colour, `${name}: ${percent(stalls[key])}`]);
const subheading = (title, id = "") => make("h2", { id, style: "margin:16px 0 6px" }, title);

const launchTable = () => table([
  ["start", (layer) => layer.start, grouped],
  ["kernel", (layer) => layer.name],
  ["grid", (layer) => sides(layer.gpu.grid)],
  ["block", (layer) => sides(layer.gpu.block)],
  ["registers", (layer) => layer.gpu.registers, grouped],
  ["occupancy", (layer) => layer.gpu.occupancy, percent],
  ["limited by", (layer) => layer.gpu.occupancy_limit],
  ["cycles", (layer) => layer.cycles, grouped],
  ["use", (layer) => layer.utilisation, percent],
  ["DRAM", (layer) => layer.hbm_bytes, (bytes) => prefixed(bytes, "B")],
  ["bound", (layer) => layer.bound],
  ["time", (layer) => 1 - layer.gpu.stalls.issuing, (_, layer) => stack(stallParts(layer.gpu.stalls))],
], data.layers);

show(heading(`${data.workload} on ${data.platform}`, [data.precision, ...data.set].filter(Boolean).join(", "), ...data.notes,
  ...(data.measured_error ? [`The model is off by ${data.measured_error.text}.`] : [])));
if (data.error) show(make("p", { class: "error" }, data.error));
show(
  figures([
    ["time", prefixed(data.seconds, "s")],
    ["warp instructions", prefixed(gpu.warp_instructions)],
    ["achieved occupancy", percent(gpu.achieved_occupancy)],
    ["lanes active", percent(gpu.active_lanes)],
    ["bank conflicts", prefixed(gpu.bank_conflicts)],
    ["page faults", prefixed(gpu.page_faults)],
    ["energy", prefixed(data.energy_joules, "J")],
  ]),
  section("timeline", "Timeline", "How much the first SMs issue. Drag to zoom in, and double-click to zoom out.", timeline({ sm: PALETTE[0] })),
  section("stalls", "Where the cycles go", "For the mean scheduler, by what its soonest warp waits for.", [
    bars(Object.entries(STALLS).filter(([key]) => gpu.stalls[key] > 0).map(
      ([key, [name]]) => [name, stallParts({ [key]: gpu.stalls[key] }), percent(gpu.stalls[key])])),
    subheading("Energy", "energy"), energy()], true),
  section("pipes", "How busy", `${grouped(gpu.divergent_branches)} of ${grouped(gpu.branches)} branches diverge.`, [
    shareBars([...Object.entries(gpu.pipes), ["DRAM", ratio(data.hbm_bytes, data.seconds * data.hbm_bytes_per_second)]], PALETTE[0]),
    subheading("Hit rates", "hits"), shareBars(Object.entries(gpu.hit_rates), PALETTE[2])], true),
  section("layers", "Launches", data.layer_count > data.layers.length
    ? `The first ${grouped(data.layers.length)} of ${grouped(data.layer_count)}.` : "Click a heading to sort.", launchTable()),
);
showBlocks();

const MEASURES = { seconds: ["time", "s"], energy_joules: ["energy", "J"], area_mm2: ["area, mm\u00b2", ""], hbm_bytes: ["HBM traffic", "B"] };
const keys = Object.keys(data.points[0].set);
const good = data.points.filter((point) => !point.error);
const describe = (point, some) => some.map((key) => `${key}=${point.set[key]}`).join(", ");
const unique = (values) => [...new Set(values)];

// Only points that do the same work compete.
const workKeys = keys.filter((key) => /^(workload$|dim\.|job\.)/.test(key));
const groups = new Map();
for (const point of good) {
  const work = describe(point, workKeys);
  if (!groups.has(work)) groups.set(work, []);
  groups.get(work).push(point);
}

function frontOf(points, x, y) {
  const front = [];
  for (const point of [...points].sort((a, b) => a[x] - b[x] || a[y] - b[y])) {
    const last = front.at(-1);
    if (!last || point[y] < last[y] || (point[y] === last[y] && point[x] === last[x])) front.push(point);
  }
  return front;
}

function choice(options, chosen) {
  const menu = make("select", {}, options.map(([value, name]) => make("option", { value }, name)));
  menu.value = chosen;
  menu.onchange = draw;
  return menu;
}

const measures = Object.entries(MEASURES).map(([field, [name]]) => [field, name]);
const [across, up] = [choice(measures, "seconds"), choice(measures, "energy_joules")];
const colouring = choice(keys.map((key) => [key, key]), keys[0]);
const [chart, listing] = [make("div"), make("div")];

function draw() {
  const [x, y] = [across.value, up.value];
  const fronts = [...groups.values()].map((points) => frontOf(points, x, y));
  const onFront = new Set(fronts.flat());
  const values = unique(good.map((point) => point.set[colouring.value]));
  const colourOf = (value) => PALETTE[values.indexOf(value) % PALETTE.length];
  const dots = good.map((point) => ({
    x: point[x], y: point[y], colour: colourOf(point.set[colouring.value]), tip: describe(point, keys),
    ...(onFront.has(point) ? { radius: 6.5, opacity: 1 } : { opacity: 0.55 }),
  }));
  chart.replaceChildren(
    scatter(dots, fronts.map((front) => front.map((point) => [point[x], point[y]])), MEASURES[x], MEASURES[y], 1180, 420),
    legend(keys.length ? values.slice(0, 20).map((value) => [value, colourOf(value)]) : []));
  listing.replaceChildren(table([
    ...keys.map((key) => [key, (point) => point.set[key]]),
    ["front", (point) => (onFront.has(point) ? "yes" : null)],
    ["cycles", (point) => point.cycles, grouped],
    ...Object.entries(MEASURES).map(([field, [name, unit]]) =>
      [name, (point) => point[field], (value) => (unit ? prefixed(value, unit) : value.toFixed(0))]),
    ["use of the peak", (point) => point.utilisation, percent],
    ["error", (point) => point.error],
    ["notes", (point) => point.notes?.join(" | ")],
  ], data.points));
}

draw();
show(
  heading(`Sweep of ${data.workloads.join(", ")}`,
    `${grouped(data.points.length)} points${keys.includes("platform") ? "" : ` on ${data.platform}`}, of which ${grouped(data.points.length - good.length)} failed`),
  section("pareto", "Pareto front", "No point of the same workload beats a large dot on both axes.", [
    make("label", {}, "across", across), make("label", {}, "up", up), make("label", {}, "colour", colouring), chart]),
  section("points", "Points", "Click a heading to sort.", listing),
);

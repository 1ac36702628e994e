const size = (error) => (error == null ? "none" : `${error.toFixed(1)}%`);
const duration = (seconds) => prefixed(seconds, "s");
const times = data.rows.map((row) => row.measured_seconds);
const MODELS = [["roofline", PALETTE[8], "roofline_seconds", "roofline_error"], ["tensorvp", PALETTE[0], "simulated_seconds", "error"]];

const dots = (height) => MODELS.flatMap(([name, colour, seconds, error]) =>
  data.rows.filter((row) => row[seconds]).map((row) => ({
    x: row.measured_seconds, y: height(row, seconds), colour, radius: 2.5,
    tip: `${row.name}, ${name}: ${size(row[error])}`,
  })));
const ends = [least(times), most(times)];

show(
  heading("Error against silicon", data.files.join(", "), ...data.skipped.map((row) => `Skipped ${row.name}: ${row.reason}`)),
  figures([
    ["rows", grouped(data.rows.length)],
    ...(data.fitted.rows ? [["fitted", data.fitted], ["left out", data.left_out]] : [["", data]]).flatMap(([group, errors]) => [
      [`${group} mean absolute error`.trim(), size(errors.mape)],
      ["median", size(errors.median_error)],
      ["worst", size(errors.worst_error)],
      [data.fitted.rows ? "a fitted roofline's mean" : "a roofline's mean", size(errors.roofline.mape)],
    ]),
  ]),
  section("scatter", "Simulated against measured", "A dot on the line has no error.", [
    scatter(dots((row, seconds) => row[seconds]), [ends.map((time) => [time, time])], ["measured", "s"], ["simulated", "s"]),
    legend(MODELS)], true),
  section("ratio", "Their ratio", "Below the line, the model is too fast.", [
    scatter(dots((row, seconds) => (100 * row[seconds]) / row.measured_seconds), [ends.map((time) => [time, 100])],
      ["measured", "s"], ["simulated, in % of measured", ""]),
    legend(MODELS)], true),
  section("rows", "Rows", "The worst come first. Click a heading to sort.", table([
    ["row", (row) => row.name],
    ["platform", (row) => row.platform],
    ["fitted", (row) => (row.fitted ? "yes" : "no")],
    ["measured", (row) => row.measured_seconds, duration],
    ["simulated", (row) => row.simulated_seconds, duration],
    ["error", (row) => row.error, size],
    ["roofline's error", (row) => row.roofline_error, size],
  ], [...data.rows].sort((a, b) => Math.abs(b.error) - Math.abs(a.error)))),
);

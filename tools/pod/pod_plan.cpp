#include "tools/pod/pod_plan.h"

#include <algorithm>
#include <functional>
#include <random>
#include <utility>

#include "models/fabric/optical_pod.h"
#include "platforms/yaml_file.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::uint64_t kMostJobs = 10'000;
constexpr double kLongest = 1e9;

// "90min", "1h 30min" or "1:30:00". With one colon, it could be hours or minutes.
std::optional<double> parse_duration(std::string_view text) {
  static const std::map<std::string_view, double> units = {
      {"s", 1},     {"sec", 1},     {"secs", 1},     {"second", 1},    {"seconds", 1},
      {"m", 60},    {"min", 60},    {"mins", 60},    {"minute", 60},   {"minutes", 60},
      {"h", 3600},  {"hr", 3600},   {"hrs", 3600},   {"hour", 3600},   {"hours", 3600},
      {"d", 86400}, {"day", 86400}, {"days", 86400}, {"week", 604800}, {"weeks", 604800}};
  if (text == "0") return 0;
  const std::vector<std::string> parts = split(text, ':');
  const std::string terms = parts.size() == 3
                                ? fmt::format("{}h{}m{}s", parts[0], parts[1], parts[2])
                                : std::string(text);
  double seconds = 0;
  std::string_view rest = terms;
  do {
    const std::string_view number = rest.substr(0, rest.find_first_not_of("0123456789.+-e "));
    rest.remove_prefix(number.size());
    const std::string_view name = rest.substr(0, rest.find_first_of("0123456789"));
    rest.remove_prefix(name.size());
    const std::optional<double> count = parse_number<double>(trimmed(number));
    const auto unit = units.find(trimmed(name));
    if (!count || unit == units.end()) return std::nullopt;
    seconds += *count * unit->second;
  } while (!rest.empty());
  return seconds;
}

double seconds_of(const YamlFields& fields, const std::string& name,
                  std::optional<double> otherwise = std::nullopt) {
  require(otherwise || fields.contains(name), "'{}' is missing", name);
  if (!fields.contains(name)) return *otherwise;
  const std::string text = word_of(fields.at(name));
  const std::optional<double> seconds = parse_duration(text);
  // 3M may be months.
  const std::vector<std::string_view> units = words_of(fields.at(name).Scalar(), "0123456789. ");
  require(seconds && std::ranges::count(units, "M") == 0,
          "{}: '{}' is not a time in s, min, h or d, as in 90min or 1:30:00", name, text);
  require(*seconds >= 0 && *seconds <= kLongest, "{}: it must be from 0 to 30 years", name);
  return *seconds;
}

class PlanReader {
 public:
  PlanReader(std::string file, const IciConfig& ici, const PodConfig& pod, std::uint64_t seed)
      : file_(std::move(file)), ici_(ici), pod_(pod), random_(seed) {}

  PodPlan read(const YAML::Node& root) {
    in_context(file_, [&] {
      top_ = fields_of(
          root, {"format", "jobs", "random_jobs", "failures", "random_failures", "checkpoint"});
      check_format(top_);
      plan_.checkpoint = seconds_of(top_, "checkpoint", 0);
    });
    for_each("jobs", {"name", "slice", "twist", "arrival", "duration"},
             [&](const YamlFields& fields) {
               add_job({fields.contains("name") ? fields.at("name").Scalar() : "", slice_of(fields),
                        seconds_of(fields, "arrival", 0), seconds_of(fields, "duration")});
             });
    for_each("random_jobs", {"count", "slice", "twist", "mean_gap", "mean_duration"},
             [&](const YamlFields& fields) { draw_jobs(fields); });
    for_each("failures", {"cube", "at", "repair"}, [&](const YamlFields& fields) {
      require(fields.contains("cube"), "'cube' is missing");
      const std::uint64_t cube = number_of(fields.at("cube"), "cube");
      require(std::cmp_less(cube, pod_.cubes()), "there is no cube {}; the pod has {}", cube,
              pod_.cubes());
      plan_.failures.push_back({static_cast<int>(cube), seconds_of(fields, "at", 0),
                                seconds_of(fields, "repair", HUGE_VAL)});
    });
    for_each("random_failures", {"mean_time_to_failure", "repair"}, [&](const YamlFields& fields) {
      require(plan_.mean_time_to_failure == 0, "there may be only one rate of failures");
      plan_.mean_time_to_failure = seconds_of(fields, "mean_time_to_failure");
      plan_.repair = seconds_of(fields, "repair");
      require(plan_.mean_time_to_failure > 0, "mean_time_to_failure must be above 0");
    });
    require(!plan_.jobs.empty(), "{}: it needs 'jobs:' or 'random_jobs:', and a list", file_);
    std::ranges::stable_sort(plan_.jobs, {}, &PodJob::arrival);
    return plan_;
  }

 private:
  // A list of one entry needs no dash.
  void for_each(const std::string& key, const std::vector<std::string>& known,
                const std::function<void(const YamlFields&)>& read) const {
    if (!top_.contains(key) || top_.at(key).IsNull()) return;
    const YAML::Node& list = top_.at(key);
    for (std::size_t i = 0; i < (list.IsSequence() ? list.size() : 1); ++i) {
      const YAML::Node entry = list.IsSequence() ? list[i] : list;
      in_context(place_of(file_, entry), [&] {
        require(entry.IsMap(), "an entry of {} is a list of 'key: value' pairs", key);
        read(fields_of(entry, known));
      });
    }
  }

  Lattice slice_of(const YamlFields& fields) const {
    require(fields.contains("slice"), "'slice' is missing");
    bool is_twisted = false;
    require(
        !fields.contains("twist") || YAML::convert<bool>::decode(fields.at("twist"), is_twisted),
        "twist takes true or false");
    const Coordinates shape = parse_shape(word_of(fields.at("slice")));
    require(std::ranges::all_of(shape, [&](int side) { return side % pod_.cube == 0; }),
            "the switches join whole cubes, so each side of {} must be a multiple of {}",
            shape_text(shape), pod_.cube);
    return slice_lattice(ici_, pod_, shape, is_twisted);
  }

  void add_job(PodJob job) {
    require(plan_.jobs.size() < kMostJobs, "there may be at most {} jobs", kMostJobs);
    require(job.duration > 0, "a job's duration must be above 0");
    if (job.name.empty()) job.name = fmt::format("job{}", plan_.jobs.size());
    plan_.jobs.push_back(std::move(job));
  }

  void draw_jobs(const YamlFields& fields) {
    require(fields.contains("count"), "'count' is missing");
    const auto around = [&](double mean) {
      return -std::log((static_cast<double>(random_() >> 12) + 0.5) * 0x1p-52) * mean;
    };
    PodJob job = {"", slice_of(fields)};
    for (std::uint64_t left = number_of(fields.at("count"), "count"); left > 0; --left) {
      job.arrival += around(seconds_of(fields, "mean_gap"));
      job.duration = around(seconds_of(fields, "mean_duration"));
      add_job(job);
    }
  }

  std::string file_;
  const IciConfig& ici_;
  const PodConfig& pod_;
  std::mt19937_64 random_;
  YamlFields top_;
  PodPlan plan_;
};

}  // namespace

PodPlan read_pod_plan(const std::filesystem::path& path, const IciConfig& ici, const PodConfig& pod,
                      std::uint64_t seed) {
  return PlanReader(path.string(), ici, pod, seed)
      .read(parse_yaml(path.string(), read_yaml_text(path, "pod job"), "pod job"));
}

}  // namespace tvp

#include "runtime/database/entry.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <span>

#include "base/error.h"
#include "base/text.h"
#include "runtime/database/stored_recipe.h"

namespace lwstune::internal::inline runtime {
namespace {

double number_of(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  return value.is_number() ? value.get<double>() : 0;
}

bool is_int64(const Json& value) {
  return value.is_number_integer() &&
         (!value.is_number_unsigned() || value.get<uint64_t>() <= INT64_MAX);
}

int64_t count_of(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  return is_int64(value) ? value.get<int64_t>() : 0;
}

bool is_finished(const Json& entry) { return member(entry, "finished") != false; }

std::map<std::string, std::string> reasons_of(const Json& object) {
  std::map<std::string, std::string> reasons;
  for (const auto& [name, reason] : member(object, "rejected").items()) {
    if (reason.is_string()) reasons[name] = reason;
  }
  return reasons;
}

Json rounded(double value, double scale) { return std::round(value * scale) / scale; }
Json rounded(const std::map<std::string, double>& values, double scale) {
  Json object = Json::object();
  for (const auto& [name, value] : values) object[name] = rounded(value, scale);
  return object;
}

Json time_json(double ns) { return ns > 0 ? Json(std::max(1LL, std::llround(ns))) : Json(); }

}  // namespace

std::string mode_name(Mode mode) {
  if (mode == Mode::kRapid) return "rapid";
  return mode == Mode::kNormal ? "normal" : "exhaustive";
}

Mode mode_named(std::string_view name) {
  if (name == "exhaustive") return Mode::kExhaustive;
  return name == "normal" ? Mode::kNormal : Mode::kRapid;
}

std::string label_of(const Entry& entry) {
  return entry.recipe ? spec::label_of(entry.config, entry.recipe->values)
                      : to_string(entry.config);
}

std::optional<LaunchConfig> config_named(const std::string& name) {
  const std::vector<std::string_view> words = split(name, " ");
  LaunchConfig config{std::string(words.front())};
  const Status status = to_status([&] {
    for (const std::string_view word : std::span(words).subspan(1)) {
      const std::vector<std::string_view> sides = split(word, "=");
      if (sides.front() == "lws" && word.data() == words.back().data()) {
        std::vector<int64_t> sizes = parse_integers(sides.back());
        sizes.resize(3, 1);
        std::ranges::copy(sizes, config.lws.emplace().begin());
      } else {
        config.params[std::string(sides.front())] = parse_integer(sides.back());
      }
    }
  });
  return status.ok() && to_string(config) == name ? std::optional(config) : std::nullopt;
}

std::string text_of(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

Json to_json(const LaunchConfig& config) {
  return {{"variant", config.variant},
          {"params", config.params},
          {"lws", config.lws ? Json(*config.lws) : Json()}};
}

Json to_json(const DeviceId& device) {
  return {{"backend", device.backend},
          {"name", device.name},
          {"vendor", device.vendor},
          {"driver", device.driver},
          {"compute_units", device.compute_units}};
}

Json to_json(const Entry& entry, const DeviceId& device) {
  Json value = to_json(entry.config);
  if (device.backend == "cpu") value.erase("lws");
  value["source_hash"] = entry.source_hash;
  value["time_ns"] = time_json(entry.time_ns);
  value["default_time_ns"] = time_json(entry.default_time_ns);
  value["copy_time_ns"] = time_json(entry.copy_time_ns);
  value["mode"] = mode_name(entry.mode);
  value["finished"] = entry.finished;
  value["date"] = entry.date;
  value["samples"] = entry.samples;
  value["spread"] = rounded(entry.spread, 1e4);
  value["candidates"] = entry.candidates;
  value["evaluated"] = entry.evaluated;
  if (!entry.case_hash.empty()) value["case_hash"] = entry.case_hash;
  if (entry.drift > 0) value["drift"] = rounded(entry.drift, 1e3);
  if (!entry.cores.empty()) value["cores"] = entry.cores;
  if (entry.throttled) value["throttled"] = true;
  if (entry.host_clock) value["clock"] = "host";
  if (!entry.rejected.empty()) value["rejected"] = entry.rejected;
  if (entry.recipe) put_recipe(value, *entry.recipe);
  return value;
}

Json to_json(const SearchProgress& progress) {
  return {{"mode", mode_name(progress.mode)},
          {"source_hash", progress.source_hash},
          {"spent", progress.evaluations()},
          {"ratios", rounded(progress.ratios, 1e6)},
          {"rejected", progress.rejected},
          {"checked", progress.checked},
          {"illegal", progress.illegal},
          {"build_seconds", rounded(progress.build_seconds, 1e4)},
          {"seconds", rounded(progress.seconds, 1e3)},
          {"last_gain",
           {{"evaluations", progress.evaluations_at_gain},
            {"programs", progress.programs_at_gain},
            {"seconds", rounded(progress.seconds_at_gain, 1e3)}}},
          {"converged", progress.converged}};
}

std::optional<LaunchConfig> config_from(const Json& value) {
  const Json& variant = member(value, "variant");
  const Json& params = member(value, "params");
  const Json& lws = member(value, "lws");
  if (!variant.is_string() || !(params.is_object() || params.is_null())) return std::nullopt;
  LaunchConfig config{variant};
  for (auto param = params.begin(); param != params.end(); ++param) {
    if (!is_int64(*param)) return std::nullopt;
    config.params.emplace_hint(config.params.end(), param.key(), *param);
  }
  if (lws.is_null()) return config;
  if (!lws.is_array() || lws.empty() || lws.size() > 3) return std::nullopt;
  LocalSize sizes{1, 1, 1};
  for (size_t i = 0; i < lws.size(); ++i) {
    if (!is_int64(lws[i]) || lws[i] < 1 || lws[i] > 1 << 20) return std::nullopt;
    sizes[i] = lws[i];
  }
  config.lws = sizes;
  return config;
}

std::optional<DeviceId> device_from(const Json& value) {
  for (const char* key : {"backend", "name", "vendor", "driver"}) {
    if (!member(value, key).is_string()) return std::nullopt;
  }
  if (!is_int64(member(value, "compute_units"))) return std::nullopt;
  return DeviceId{value["backend"], value["name"], value["vendor"], value["driver"],
                  value["compute_units"]};
}

std::optional<Entry> entry_from(const Json& value) {
  std::optional<LaunchConfig> config = config_from(value);
  if (!config) return std::nullopt;
  std::optional<Recipe> recipe = recipe_in(value, *config);
  return Entry{.config = *std::move(config),
               .source_hash = text_of(value, "source_hash"),
               .case_hash = text_of(value, "case_hash"),
               .time_ns = number_of(value, "time_ns"),
               .default_time_ns = number_of(value, "default_time_ns"),
               .copy_time_ns = number_of(value, "copy_time_ns"),
               .mode = mode_named(text_of(value, "mode")),
               .finished = is_finished(value),
               .date = text_of(value, "date"),
               .samples = count_of(value, "samples"),
               .spread = number_of(value, "spread"),
               .drift = number_of(value, "drift"),
               .host_clock = text_of(value, "clock") == "host",
               .candidates = count_of(value, "candidates"),
               .evaluated = count_of(value, "evaluated"),
               .rejected = reasons_of(value),
               .cores = text_of(value, "cores"),
               .throttled = member(value, "throttled") == true,
               .recipe = std::move(recipe)};
}

SearchProgress progress_from(const Json& value) {
  const Json& gain = member(value, "last_gain");
  SearchProgress progress{
      .mode = mode_named(text_of(value, "mode")),
      .source_hash = text_of(value, "source_hash"),
      .rejected = reasons_of(value),
      .seconds = std::max(0.0, number_of(value, "seconds")),
      .evaluations_at_gain = std::max<int64_t>(0, count_of(gain, "evaluations")),
      .programs_at_gain = std::max<int64_t>(0, count_of(gain, "programs")),
      .seconds_at_gain = number_of(gain, "seconds"),
      .converged = member(value, "converged") == true};
  for (const auto& [name, ratio] : member(value, "ratios").items()) {
    if (ratio.is_number() && ratio > 0) progress.ratios[name] = ratio;
  }
  for (const auto& [name, seconds] : member(value, "build_seconds").items()) {
    if (seconds.is_number() && seconds >= 0) progress.build_seconds[name] = seconds;
  }
  for (const auto& [key, names] :
       {std::pair("checked", &progress.checked), std::pair("illegal", &progress.illegal)}) {
    for (const Json& name : member(value, key)) {
      if (name.is_string()) names->insert(name.get<std::string>());
    }
  }
  return progress;
}

bool outranks(const Json& a, const Json& b) {
  const auto rank = [](const Json& entry) {
    return std::tuple(config_from(entry).has_value(), is_finished(entry),
                      mode_named(text_of(entry, "mode")), text_of(entry, "date"));
  };
  const std::strong_ordering order = rank(a) <=> rank(b);
  // A foreign recipe has no say, since a merge drops it.
  const auto tie_break = [](Json entry) {
    drop_foreign_recipe(entry);
    return std::pair(has_recipe(entry), compact_json(entry));
  };
  return std::is_eq(order) ? tie_break(a) > tie_break(b) : std::is_gt(order);
}

void keep_unknown_fields(const Json& old, Json& fresh) {
  if (!old.is_object()) return;
  for (const auto& [key, value] : old.items()) {
    constexpr std::array<std::string_view, 11> kOptional{
        "case_hash",  "clock",  "cores",    "device_version", "drift", "lws",
        "places_for", "recipe", "rejected", "throttled",      "trials"};
    if (std::ranges::count(kOptional, key) == 0) fresh.emplace(key, value);
  }
}

}  // namespace lwstune::internal::inline runtime

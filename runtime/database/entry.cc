#include "runtime/database/entry.h"

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

#include "runtime/database/json_fields.h"
#include "runtime/database/stored_recipe.h"

namespace lwstune::internal::inline runtime {
namespace {

bool is_finished(const Json& entry) { return member(entry, "finished") != false; }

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

bool Origin::matches(const Origin& other) const {
  return source_hash == other.source_hash && case_hash == other.case_hash &&
         (device_version.empty() || other.device_version.empty() ||
          device_version == other.device_version);
}

Origin origin_of(const Json& value) {
  return {text_of(value, "source_hash"), text_of(value, "case_hash"),
          text_of(value, "device_version")};
}

void put_origin(Json& value, const Origin& origin) {
  value["source_hash"] = origin.source_hash;
  if (!origin.case_hash.empty()) value["case_hash"] = origin.case_hash;
  if (!origin.device_version.empty()) value["device_version"] = origin.device_version;
}

std::string date_now() {
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}Z", fmt::gmtime(std::time(nullptr)));
}

std::string text_of(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

Json to_json(const LaunchConfig& config) {
  Json params = config.params;
  for (const auto& [name, value] : config.values) params[name] = to_json(value);
  return {{"variant", config.variant},
          {"params", std::move(params)},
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
  put_origin(value, entry.origin);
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
  if (entry.drift > 0) value["drift"] = rounded(entry.drift, 1e3);
  if (!entry.cores.empty()) value["cores"] = entry.cores;
  if (entry.throttled) value["throttled"] = true;
  if (entry.baseline_failed) value["baseline_failed"] = true;
  if (entry.host_clock) value["clock"] = "host";
  if (!entry.rejected.empty()) value["rejected"] = entry.rejected;
  if (!entry.family.empty()) value["family"] = entry.family;
  if (!entry.sizes.empty()) value["sizes"] = entry.sizes;
  if (entry.flops > 0) value["flops"] = entry.flops;
  if (entry.bytes > 0) value["bytes"] = entry.bytes;
  if (entry.weight != 1) value["weight"] = entry.weight;
  if (entry.has_cold_data) value["cold"] = true;
  if (entry.max_builds > 0) value["max_builds"] = entry.max_builds;
  if (!entry.files_hash.empty()) value["files_hash"] = entry.files_hash;
  if (entry.by_index) value["by_index"] = true;
  if (entry.recipe) put_recipe(value, *entry.recipe);
  return value;
}

std::optional<LaunchConfig> config_from(const Json& value) {
  const Json& variant = member(value, "variant");
  const Json& params = member(value, "params");
  const Json& lws = member(value, "lws");
  if (!variant.is_string() || !(params.is_object() || params.is_null())) return std::nullopt;
  LaunchConfig config{variant};
  for (auto param = params.begin(); param != params.end(); ++param) {
    const std::optional<ParamValue> one = param_value_from(*param);
    if (!one) return std::nullopt;
    set_param(config, param.key(), *one);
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
               .origin = origin_of(value),
               .time_ns = amount_of(value, "time_ns"),
               .default_time_ns = amount_of(value, "default_time_ns"),
               .copy_time_ns = amount_of(value, "copy_time_ns"),
               .mode = mode_named(text_of(value, "mode")),
               .finished = is_finished(value),
               .date = text_of(value, "date"),
               .samples = count_of(value, "samples"),
               .spread = amount_of(value, "spread"),
               .drift = amount_of(value, "drift"),
               .host_clock = text_of(value, "clock") == "host",
               .candidates = count_of(value, "candidates"),
               .evaluated = count_of(value, "evaluated"),
               .rejected = texts_of(value, "rejected"),
               .cores = text_of(value, "cores"),
               .throttled = member(value, "throttled") == true,
               .baseline_failed = member(value, "baseline_failed") == true,
               .recipe = std::move(recipe),
               .family = text_of(value, "family"),
               .sizes = integers_of(value, "sizes"),
               .flops = amount_of(value, "flops"),
               .bytes = amount_of(value, "bytes"),
               .weight = value.contains("weight") ? amount_of(value, "weight") : 1,
               .has_cold_data = member(value, "cold") == true,
               .max_builds = count_of(value, "max_builds"),
               .files_hash = text_of(value, "files_hash"),
               .by_index = member(value, "by_index") == true};
}

bool outranks(const Json& a, const Json& b) {
  const auto rank = [](const Json& entry) {
    return std::tuple(config_from(entry).has_value(), is_finished(entry),
                      mode_named(text_of(entry, "mode")), text_of(entry, "date"));
  };
  const std::strong_ordering order = rank(a) <=> rank(b);
  const auto tie_break = [](const Json& entry) {
    return std::tuple(has_recipe(entry), entry.contains("family"), compact_json(entry));
  };
  return std::is_eq(order) ? tie_break(a) > tie_break(b) : std::is_gt(order);
}

void keep_unknown_fields(const Json& old, Json& fresh) {
  if (!old.is_object()) return;
  for (const auto& [key, value] : old.items()) {
    constexpr std::array<std::string_view, 20> kOptional{
        "by_index",       "bytes",  "case_hash",  "clock",           "cores",
        "device_version", "drift",  "family",     "files_hash",      "findings",
        "flops",          "lws",    "recipe",     "rejected",        "sizes",
        "throttled",      "weight", "max_builds", "baseline_failed", "cold"};
    if (std::ranges::count(kOptional, key) == 0) fresh.emplace(key, value);
  }
}

}  // namespace lwstune::internal::inline runtime

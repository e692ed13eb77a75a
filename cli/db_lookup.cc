#include <nlohmann/json.hpp>

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "bench/suites/selection.h"
#include "cli/commands.h"
#include "cli/db_text.h"
#include "cli/output.h"
#include "kernels/problem.h"
#include "lwstune/lookup.h"
#include "runtime/database/cluster.h"
#include "runtime/database/json_fields.h"
#include "runtime/database/lookup_access.h"
#include "runtime/database/record.h"
#include "runtime/database/similarity.h"
#include "runtime/database/store.h"
#include "runtime/database/stored_recipe.h"
#include "spec/kernel/family.h"
#include "spec/kernel/kernel_program.h"
#include "spec/source/fingerprint.h"
#include "workloads/devices.h"

namespace lwstune::cli {
namespace {

using namespace internal;

struct LookupFlags {
  std::string file;
  std::string config_id;
  std::string device;
  std::string suite;
  bool json = false;
  bool nearest = false;
};

// Null unless the record has one for the case's family.
const Json& selector_for(const Json& document, const Json& record, const std::string& config_id) {
  static const Json missing;
  for (const Json& selector : member(record, kSelectors)) {
    if (sizes_in_id(family_of(document, selector), config_id)) return selector;
  }
  return missing;
}

// The recorded devices that fit --device, those with the newest entry for the case first. If any
// has the case, the ones that lack it are left out.
std::vector<DeviceId> recorded_devices(const Json& document, const LookupFlags& options) {
  const std::string wanted = lowercase(trimmed(options.device));
  std::vector<std::pair<std::string, DeviceId>> ranked;
  for (const Json& record : document["devices"]) {
    const DeviceId device = device_of(record);
    const bool fits = wanted == "cpu" ? device.backend == "cpu"
                                      : lowercase(device.name).find(wanted) != std::string::npos;
    const Json& entry = member(record["entries"], options.config_id);
    const Json& answer =
        entry.is_null() ? selector_for(document, record, options.config_id) : entry;
    if (fits) ranked.emplace_back(answer.is_null() ? "" : "+" + text_of(answer, "date"), device);
  }
  std::ranges::sort(ranked, std::greater());
  std::vector<DeviceId> devices;
  for (const auto& [date, device] : ranked) {
    if (!date.empty() || ranked.front().first.empty()) devices.push_back(device);
  }
  return devices;
}

// A device that is here is asked about as it is now, so that a new driver shows.
std::optional<DeviceId> device_to_ask(const Json& document, const LookupFlags& options) {
  if (lowercase(options.device).starts_with("cl:"))
    return choose_device(options.device).devices.front().id;
  const std::vector<DeviceId> recorded = recorded_devices(document, options);
  if (recorded.empty()) return std::nullopt;
  for (const Device& present : list_devices().devices) {
    const auto is_present = [&](const DeviceId& device) {
      const std::optional<Cluster> cluster = cluster_of(device);
      return cluster
                 ? same_hardware(cluster->device, present.id) && is_pinned_within(cluster->cores)
                 : same_hardware(device, present.id);
    };
    if (std::ranges::any_of(recorded, is_present)) return present.id;
  }
  const DeviceId& first = recorded.front();
  const Json& record = find_record(document, first);
  const bool has_case = record["entries"].contains(options.config_id) ||
                        !selector_for(document, record, options.config_id).is_null();
  for (const DeviceId& other : recorded) {
    if (same_hardware(other, first) || !(has_case || options.nearest)) continue;
    reject("{}: both {} and {} could answer; choose with --device", options.file,
           device_line(first), device_line(other));
  }
  return first;
}

// Null without --suite.
CasePtr case_in_suite(const LookupFlags& options) {
  if (options.suite.empty()) return nullptr;
  const std::vector<CasePtr> cases = select_cases({{options.suite}});
  const auto found = std::ranges::find(cases, options.config_id, &Case::config_id);
  if (found != cases.end()) return *found;
  for (const CasePtr& one : cases) {
    if (covers_of(*one) != nullptr && sizes_in_id(one->rules()->family(), options.config_id))
      return one;
  }
  reject("--suite: {} has no case {}; its first is {}", options.suite, options.config_id,
         cases.front()->config_id);
}

// Empty for a user's kernel.
std::string op_hash(const std::string& config_id, const DeviceId& device) {
  for (const OpDef* def : all_ops()) {
    if (config_id.starts_with(def->summary().name + "_") &&
        config_id.find('=') == std::string::npos) {
      return source_hash(*def, device.backend);
    }
  }
  return "";
}

Json answer_json(const Answer& answer, const LookupFlags& options,
                 const std::optional<DeviceId>& device) {
  Json json = answer ? to_json(*answer.config) : Json::object();
  constexpr std::array kMatches{"exact", "stale", "nearest", "default", "selected"};
  json["config_id"] = options.config_id;
  json["match"] = kMatches.at(static_cast<size_t>(answer.match));
  json["driver_changed"] = answer.driver_changed;
  json["source_changed"] = answer.source_changed;
  json["source_checked"] = answer.source_checked;
  json["case_changed"] = answer.case_changed;
  json["device"] = device ? to_json(*device) : Json();
  if (answer.match == Match::kNearest) json["borrowed_from"] = answer.config_id;
  return json;
}

// Without the suite, a source can be checked only if it lies beside the database, or here.
void check_nearby_source(const AnswerDetails& entry, const std::string& file, Answer& answer) {
  const Json& variant = described_variant(entry.family, answer.config->variant);
  for (const std::string& folder :
       {std::filesystem::path(file).parent_path().string(), std::string()}) {
    KernelProgram program;
    if (!to_status([&] { program = parse_kernel_program(variant, {folder}); }).ok() ||
        (entry.recipe != nullptr &&
         program.text.find(entry.recipe->stages.front().kernel) == std::string::npos))
      continue;
    const TunedCode code =
        BuiltProgram(program.text, program.own_options).find(member(variant, "fingerprint"));
    answer.source_changed = code.match != SourceMatch::kSame;
    answer.source_checked = answer.source_changed || code.has_all_headers;
    if (!answer.source_changed) return;
  }
  if (answer.source_changed && answer.match == Match::kExact) answer.match = Match::kStale;
}

// Nothing has checked a selector's builds for another source or form of the case.
Answer checked_selection(const AnswerDetails& entry, const Answer& answer, const Case* one,
                         const std::string& config_id) {
  const bool has_changed = one != nullptr && *entry.family != one->rules()->family();
  if (answer.source_changed || has_changed) {
    say("The selector is for another form of the kernel; `tune` makes a new one.");
    return {.source_changed = answer.source_changed, .case_changed = has_changed};
  }
  if (one == nullptr) return answer;
  const Covers* covers = covers_of(*one);
  const std::optional<SizeValues> sizes =
      covers != nullptr
          ? covers->values_of(sizes_in_id(*entry.family, config_id).value_or(Params{}))
          : std::nullopt;
  return sizes && covers->contains(*sizes) ? answer : Answer{.case_changed = true};
}

// As far as it can be told whether the entry still fits. A winner that the suite no longer allows
// is a miss.
Answer checked_answer(const Database& database, const AnswerDetails& entry, const Case* one,
                      const LookupFlags& options) {
  Answer answer = entry.answer;
  if (!answer) return answer;
  if (one == nullptr && entry.family != nullptr) check_nearby_source(entry, options.file, answer);
  if (entry.selected) return checked_selection(entry, answer, one, options.config_id);
  if (one == nullptr || one->config_id != options.config_id) return answer;
  answer = LookupAccess::for_case(database, answer, one->case_hash);
  const bool has_changed = answer.case_changed || answer.source_changed;
  if (!has_changed || one->rules() == nullptr ||
      one->rules()->as_candidate(*answer.config, ReadOptions().limits()))
    return answer;
  say(fmt::format("The suite no longer allows the stored winner, {}.", to_string(*answer.config)));
  return {.source_changed = answer.source_changed, .case_changed = true};
}

void print_recipe(const Recipe& recipe) {
  const auto line = [](const std::string& text) { print("  " + one_line(text)); };
  const auto sizes = [](auto begin, size_t count) {
    return join(std::vector<int64_t>(begin, begin + count), "x");
  };
  line("sources: " + join(recipe.sources, " "));
  if (!recipe.options.empty()) line("options: " + recipe.options);
  for (const Recipe::Stage& stage : recipe.stages) {
    const size_t dimensions = stage.global.size();
    line(fmt::format("kernel {}: global {}, local {}", stage.kernel,
                     sizes(stage.global.begin(), dimensions),
                     stage.local ? sizes(stage.local->begin(), dimensions) : "auto"));
  }
  for (const auto& [name, count] : recipe.counts) line(fmt::format("count of {}: {}", name, count));
}

int look_up(const LookupFlags& options) {
  const Json document = load_with_warnings(options.file, warn);
  const CasePtr one = case_in_suite(options);
  const std::optional<DeviceId> device = device_to_ask(document, options);
  const Database database = LookupAccess::from_document(document);
  AnswerDetails found;
  if (device) {
    const std::string hash =
        one ? one->source_hash(device->backend) : op_hash(options.config_id, *device);
    found = LookupAccess::best_for(database, *device, options.config_id, hash, options.nearest);
    say("Device: " + device_line(*device));
  }
  const Answer answer = checked_answer(database, found, one.get(), options);
  const Recipe* recipe = answer ? found.recipe : nullptr;
  // Its sizes hold neither for another case nor for other source.
  const bool can_be_followed =
      recipe != nullptr && recipe->config_id == options.config_id && !answer.source_changed;
  if (options.json) {
    Json json = answer_json(answer, options, device);
    if (recipe != nullptr) {
      json["values"] = Json::object();
      for (const auto& [name, value] : shown_params(*answer.config))
        json["values"][name] = to_json(value);
    }
    if (can_be_followed) {
      json.update(to_json(*recipe));
      json["counts"] = recipe->counts;
    }
    print(compact_json(json));
  } else if (answer) {
    print(fmt::format("{}: {}", to_string(answer), to_string(*answer.config)));
    if (can_be_followed) print_recipe(*recipe);
  }
  if (answer && !answer.source_checked) say("The source was not checked; --suite does that.");
  if (!answer && !answer.case_changed && device &&
      config_from(member(member(find_record(document, *device), "entries"), options.config_id)))
    warn("the entry was edited, so its build options are not known; `tune` mends it");
  if (answer) return kDone;
  say(fmt::format("{}: no entry for {}{}", options.file, options.config_id,
                  device ? "" : ", and no such device"));
  return kNoAnswer;
}

}  // namespace

void add_db_lookup(Command& db) {
  static LookupFlags options;
  Command command =
      db.subcommand("lookup", "Print a case's stored launch; exit code 4 on a miss",
                    "lwstune db lookup tuning.json flatten_f32_7_7_512_25088_32 --json");
  command.option("file", options.file, "FILE", "the database");
  command.option("config_id", options.config_id, "CONFIG_ID", "the case");
  command.option("--device", options.device, "DEVICE",
                 "cpu, cl:N, or part of a recorded device's name");
  command.option("--suite", options.suite, "FILE",
                 "the suite of your own kernel, to see whether it or its source changed");
  command.flag("--nearest", options.nearest,
               "borrow from the most similar case in place of a miss");
  command.flag("--json", options.json, "print JSON");
  command.action([] { return look_up(options); });
}

}  // namespace lwstune::cli

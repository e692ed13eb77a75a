#include "boards/journal.h"

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <tuple>

#include "base/error.h"
#include "base/text.h"
#include "base/version.h"
#include "runtime/database/store.h"

namespace lwstune::internal::inline boards {
namespace {

// The JSON library would cast any number to an integer, even one that does not fit.
CaseTiming checked_timing(const Json& value) {
  static const Json kModel = timing_to_json({}).flatten();
  for (const auto& [place, model] : kModel.items()) {
    if (model.is_number_integer() && !value.at(Json::json_pointer(place)).is_number_integer())
      reject("{} is not a whole number", place);
  }
  return timing_from_json(value);
}

}  // namespace

std::string run_identity(const Job& job, const std::string& place) {
  Json work = job_to_json(job);
  work["plan"].erase("done");
  if (!job.suite.database.empty()) work["database"] = load_document(job.suite.database);
  return hash_text(compact_json(work) + place + version_text());
}

BenchRecord BenchJournal::load() const {
  BenchRecord record;
  const std::string text = file_size(path_) < 0 ? "" : read_file(path_, INT64_MAX);
  for (const std::string_view line : split(text, "\n")) {
    const Json value = Json::parse(line, nullptr, false);
    if (member(value, "run") != identity_) continue;
    std::ignore = to_status([&] {
      if (value.contains("timing")) record.add(checked_timing(value["timing"]));
      if (!value.contains("setting") || !record.context.facts.empty()) return;
      RunContext context = context_from_json(value["setting"]);
      if (context.facts.contains("lwstune_version") && context.facts.contains("host_name"))
        record.context = std::move(context);
    });
  }
  return record;
}

void BenchJournal::begin(const RunContext& context) const {
  const RunContext first = load().context;
  if (first.facts.empty()) return append("setting", context_to_json(context));
  if (first.device != context.device ||
      first.facts.at("lwstune_version") != context.facts.at("lwstune_version")) {
    fail(StatusCode::kDeviceError,
         "{}: it was begun with {} and lwstune {}; delete it to start again", path_,
         first.description, first.facts.at("lwstune_version"));
  }
}

void BenchJournal::add(const CaseTiming& timing) const { append("timing", timing_to_json(timing)); }

void BenchJournal::remove() const { unlink(path_.c_str()); }

void BenchJournal::append(const char* key, Json value) const {
  const Descriptor file(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  const std::string line = compact_json({{"run", identity_}, {key, std::move(value)}});
  if (file.get() < 0 || !write_all(file.get(), "\n" + line + "\n")) fail_io(path_, "write");
}

}  // namespace lwstune::internal::inline boards

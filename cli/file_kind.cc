#include "cli/file_kind.h"

#include <elf.h>
#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include <algorithm>
#include <fstream>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "formats/acl/acl_file.h"
#include "formats/c_header/c_header.h"
#include "formats/c_header/function_object.h"
#include "formats/tuners/landscape_file.h"

namespace lwstune::cli {
namespace {

using namespace internal;

// A tensor may be gigabytes long.
constexpr int64_t kSampleBytes = 1 << 20;

// How each of the outputs that are not one JSON object begins.
constexpr std::pair<FileKind, const char*> kBeginnings[]{
    {FileKind::kReport,
     R"(<!DOCTYPE html>\n<html lang="en">\n<head>\n(.*\n){1,8}<link rel="icon" href="data:,">\n)"
     R"(<title>lwstune report</title>\n<style>)"},
    {FileKind::kPartialResults, R"(\n\{"run":"[0-9a-f]{16}",)"},
    {FileKind::kLandscape, R"(variant,(.*,)?search:case,search:hash,(.*,)?time_ms\n)"},
    // That of 0.2.0 has no mark, but numbers its variants from 0 and holds only numbers.
    {FileKind::kLandscape, R"(variant,(.*,)?time_ms\n0,((-?\d+,)*(\d[\d.e+-]*|failed)\n)+$)"},
    // With --benchmark_out_format csv or console.
    {FileKind::kResults, R"((name,iterations,real_time,.*\n"|-+\nBenchmark .*\n-+\n))"
                         R"([^/\n]+/(tuned|default|copy)/manual_time)"}};

std::string sample_at(const std::string& path, int64_t offset) {
  std::string text(kSampleBytes, '\0');
  std::ifstream file(path, std::ios::binary);
  text.resize(file.seekg(offset).read(text.data(), kSampleBytes).gcount());
  return text;
}

// Empty for bytes that are not text.
std::string text_in_sample(std::string bytes) {
  return to_status([&] { bytes = checked_text(bytes, ""); }).ok() ? bytes : "";
}

// Keeps only the members that say who wrote the file, since the rest may be very large.
FileKind kind_of_json(const std::string& path) {
  Json keys = Json::object();
  std::ifstream file(path, std::ios::binary);
  const auto keeps = [&](int depth, Json::parse_event_t event, const Json& key) {
    if (depth != 1 || event != Json::parse_event_t::key) return true;
    keys[key.get<std::string>()] = true;
    return key == "context" || key == "metadata";
  };
  const Json head = Json::parse(file, keeps, false, true);
  if (keys.contains("cases") || keys.contains("KernelSpecification")) return FileKind::kSuite;
  if (keys.contains("benchmarks") && member(head, "context").contains("lwstune_version"))
    return FileKind::kResults;
  if (keys.contains("results") && member(member(head, "metadata"), "autotuner") == "lwstune")
    return FileKind::kT4;
  return FileKind::kOther;
}

// By its marks, whatever its layout and encoding: a damaged one can still be mended.
bool has_marks_of_database(std::string text) {
  std::erase_if(text, [](unsigned char c) { return c <= ' ' || c > '~'; });
  const auto has = [&](std::string_view mark) { return text.find(mark) != std::string::npos; };
  // Keys are sorted, so a database that is cut short has lost its "format".
  const bool has_entries = has(R"("source_hash":)") && (has(R"("entries":)") || has(R"("entry":)"));
  return has(R"("format":"lwstune-db)") || text.starts_with(R"({"devices":)") ||
         has(R"("devices":[{"backend":)") || has(R"({"database":{"hash":)") || has_entries;
}

}  // namespace

FileKind kind_of_file(const std::string& path) {
  const int64_t size = file_size(path);
  const std::string start = sample_at(path, 0);
  if (start.starts_with(kCHeaderMark)) return FileKind::kCHeader;
  if (start.starts_with("\177ELF") && start.size() > 16 && start[16] == ET_REL &&
      read_file(path, INT64_MAX).find(kFeaturesSymbol) != std::string::npos)
    return FileKind::kObject;
  if (start == kNoResults) return FileKind::kResults;
  const std::string lines = size > kSampleBytes ? start.substr(0, start.rfind('\n') + 1) : start;
  for (const auto& [kind, pattern] : kBeginnings) {
    if (RE2::PartialMatch(lines, RE2(std::string("^") + pattern, RE2::Latin1))) return kind;
  }
  if (begins_json_object(text_in_sample(start))) {
    if (const FileKind kind = kind_of_json(path); kind != FileKind::kOther) return kind;
  }
  if (has_marks_of_database(start + sample_at(path, std::max(kSampleBytes, size - kSampleBytes))))
    return FileKind::kDatabase;
  return is_acl_file(text_in_sample(lines)) ? FileKind::kAclRows : FileKind::kOther;
}

const char* kind_text(FileKind kind) {
  switch (kind) {
    case FileKind::kDatabase:
      return "a tuning database, or part of one";
    case FileKind::kSuite:
      return "a suite";
    case FileKind::kResults:
      return "a results file of lwstune's";
    case FileKind::kPartialResults:
      return "the journal of an unfinished `lwstune bench`";
    case FileKind::kLandscape:
      return "a landscape that lwstune recorded";
    case FileKind::kT4:
      return "a file of T4 results that lwstune wrote";
    case FileKind::kReport:
      return "a report of lwstune's";
    case FileKind::kAclRows:
      return "a tuning file as Arm Compute Library writes it";
    case FileKind::kCHeader:
      return "a header that lwstune wrote";
    case FileKind::kObject:
      return "an object file that lwstune wrote";
    case FileKind::kOther:
      break;
  }
  return "another kind of file";
}

}  // namespace lwstune::cli

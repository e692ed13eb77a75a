#include "boards/staged_files.h"

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "runtime/database/store.h"

namespace lwstune::internal::inline boards {
namespace {

namespace fs = std::filesystem;

std::string place_under(const std::string& root, const std::string& absolute) {
  std::string path = root + absolute;
  if (!(fs::path(path).lexically_normal().string() + "/").starts_with(root + "/")) {
    reject("{}: it leads out of the root folder", absolute);
  }
  return path;
}

}  // namespace

Json stage_files(const Job& job) {
  Json sources = Json::object();
  std::set<std::string> folders;
  const auto add_files_of = [&](const std::vector<CasePtr>& cases, const fs::path& working_folder) {
    folders.insert(working_folder);
    for (const CasePtr& one : cases) {
      if (one->files() == nullptr) continue;
      for (const std::string& file : one->files()->paths()) {
        Json& bytes = sources[(working_folder / file).string()];
        if (bytes.is_null()) bytes = read_file(working_folder / file, INT64_MAX);
      }
      for (const std::string& folder : one->files()->folders())
        folders.insert(working_folder / folder);
    }
  };
  const auto text_of_database = [&](const std::string& path) {
    const auto read = job.kind == Job::Kind::kTune ? open_for_writing : load_document;
    return compact_json(path.empty() ? empty_document() : read(path));
  };
  std::vector<std::string> recorded;
  for (const CasePtr& one : job.cases) {
    if (!job.suite.recordings.empty() && job.suite.recordings.has(one->config_id))
      recorded.push_back(one->config_id);
  }
  Json files{{"working_folder", fs::current_path().string()},
             {"recorded", recorded},
             {"database", text_of_database(job.suite.database)}};
  add_files_of(job.cases, fs::current_path());
  if (job.past) {
    add_files_of(job.past->cases, job.past->working_folder);
    files["past_folder"] = job.past->working_folder;
    files["past_database"] = text_of_database(job.past->database);
  }
  files["folders"] = folders;
  files["sources"] = std::move(sources);
  return files;
}

std::string unpack_staged_files(const Json& files, const std::string& folder, Job& job) {
  const std::string root = fs::path(folder + "/root").lexically_normal();
  for (const Json& name : files.at("folders")) fs::create_directories(place_under(root, name));
  for (const auto& source : files.at("sources").items()) {
    const std::string path = place_under(root, source.key());
    fs::create_directories(fs::path(path).parent_path());
    replace_file(path, source.value().get_ref<const std::string&>());
  }
  fs::current_path(place_under(root, files.at("working_folder")));
  // By a descriptor, since a driver would split the board's own path at a space.
  static const Descriptor held(open(root.c_str(), O_PATH | O_CLOEXEC));
  const std::string alias = fmt::format("/proc/{}/fd/{}", getpid(), held.get());
  const auto relocate = [&](CasePtr& one) {
    if (one->files() != nullptr) one = one->files()->relocated(alias);
  };
  std::ranges::for_each(job.cases, relocate);
  if (job.past) {
    std::ranges::for_each(job.past->cases, relocate);
    job.past->working_folder = place_under(root, files.at("past_folder"));
    job.past->database = folder + "/past_database.json";
    replace_file(job.past->database, files.at("past_database").get_ref<const std::string&>());
  }

  job.suite.database = folder + "/database.json";
  replace_file(job.suite.database, files.at("database").get_ref<const std::string&>());
  RecordingFolders& recordings = job.suite.recordings;
  for (const auto format : RecordingFolders::kFormats) {
    if (recordings.folders[format].empty()) continue;
    fs::create_directories(recordings.folders[format] = folder + "/landscapes");
    // The tuner asks only whether a case has one.
    for (const Json& id : files.at("recorded")) replace_file(recordings.file_of(format, id), "\n");
  }
  return fs::canonical(root);
}

}  // namespace lwstune::internal::inline boards

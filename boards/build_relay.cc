#include "boards/build_relay.h"

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>

#include "base/text.h"

namespace lwstune::internal::inline boards {
namespace {

// By name, without the ending.
std::set<std::string> files_ending(const std::string& folder, const std::string& ending) {
  std::set<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.path().extension() == ending) names.insert(folder + "/" + file.path().stem().string());
  }
  return names;
}

bool change_ending(const std::string& name, const char* from, const char* to) {
  return rename((name + from).c_str(), (name + to).c_str()) == 0;
}

Json json_in(const std::string& path) { return parse_json(read_file(path, INT64_MAX), path); }

}  // namespace

Presence::Presence(const std::string& folder, const std::string& role, size_t count) {
  const std::string name = fmt::format("{}/{}-{}", folder, getpid(), count);
  lock_ = open_lock(name + ".new");
  if (flock(lock_.get(), LOCK_EX) != 0 || !change_ending(name, ".new", role.c_str()))
    fail_io(name, "lock");
}

size_t Presence::total(const std::string& folder, const std::string& role) {
  size_t sum = 0;
  for (const std::string& name : files_ending(folder, role)) {
    if (flock(open_lock(name + role).get(), LOCK_SH | LOCK_NB) != 0)
      sum += parse_integer(name.substr(name.rfind('-') + 1));
  }
  return sum;
}

size_t leads_in(const std::string& folder) { return Presence::total(folder, ".lead"); }

LeadRelay::LeadRelay(std::string folder)
    : folder_(std::move(folder)), presence_(folder_, ".lead", 1) {}

LeadRelay::~LeadRelay() {
  for (const auto& [name, id] : waiting_) unlink((name + ".wanted").c_str());
}

void LeadRelay::heard(const std::string& event, const Json& value) {
  if (event != "build") return;
  // The oldest sorts first. The board's id names no file here.
  const std::string name =
      fmt::format("{}/{:020}-{}", folder_,
                  std::chrono::steady_clock::now().time_since_epoch().count(), getpid());
  waiting_[name] = value.at("id");
  replace_file(name + ".wanted", compact_json(value));
}

std::vector<Json> LeadRelay::to_tell() {
  std::vector<Json> messages;
  std::erase_if(waiting_, [&](const auto& one) {
    const std::string file = one.first + ".built";
    if (file_size(file) < 0) return false;
    messages.emplace_back(Json{{"built", json_in(file)}})["built"]["id"] = one.second;
    unlink(file.c_str());
    return true;
  });
  const size_t leads = std::max<size_t>(1, leads_in(folder_));
  const size_t share = (Presence::total(folder_, ".helper") + leads - 1) / leads;
  if (std::exchange(compilers_, share) == share) return messages;
  messages.push_back({{"compilers", share}});
  // The board then builds them itself.
  if (share == 0)
    std::erase_if(waiting_,
                  [](const auto& one) { return unlink((one.first + ".wanted").c_str()) == 0; });
  return messages;
}

HelperRelay::~HelperRelay() {
  for (const std::string& name : claimed_) change_ending(name, ".claimed", ".wanted");
}

void HelperRelay::heard(const std::string& event, const Json& value) {
  if (event == "compilers") presence_.emplace(folder_, ".helper", compilers_ = value);
  if (event != "built") return;
  const std::string name = folder_ + "/" + value.at("id").get<std::string>();
  if (claimed_.erase(name) == 0) return;
  replace_file(name + ".built", compact_json(value));
  unlink((name + ".claimed").c_str());
}

std::vector<Json> HelperRelay::to_tell() {
  std::vector<Json> messages;
  for (const std::string& name : files_ending(folder_, ".wanted")) {
    if (claimed_.size() == compilers_ || !change_ending(name, ".wanted", ".claimed")) continue;
    claimed_.insert(name);
    messages.emplace_back(Json{{"build", json_in(name + ".claimed")}})["build"]["id"] =
        name.substr(folder_.size() + 1);
  }
  return messages;
}

}  // namespace lwstune::internal::inline boards

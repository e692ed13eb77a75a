// Carries builds between the boards of one kind; see shared_builds.h. Their links belong to
// separate jobs of GNU Parallel, which meet in a folder: a build is a file that a helper claims by
// renaming it.
#pragma once

#include <set>

#include "base/files.h"
#include "boards/board.h"

namespace lwstune::internal::inline boards {

// A job's presence in that folder. It is a lock, so it ends with the process.
class Presence {
 public:
  Presence(const std::string& folder, const std::string& role, size_t count);
  // Of all that are present in that role.
  static size_t total(const std::string& folder, const std::string& role);

 private:
  Descriptor lock_;
};

class LeadRelay final : public Relay {
 public:
  explicit LeadRelay(std::string folder);
  ~LeadRelay() override;

  void heard(const std::string& event, const Json& value) override;
  std::vector<Json> to_tell() override;

 private:
  std::string folder_;
  Presence presence_;
  std::map<std::string, std::string> waiting_;  // the board's id for each, by its file's name
  size_t compilers_ = 0;
};

class HelperRelay final : public Relay {
 public:
  explicit HelperRelay(std::string folder) : folder_(std::move(folder)) {}
  // Puts back what it has not built.
  ~HelperRelay() override;

  void heard(const std::string& event, const Json& value) override;
  std::vector<Json> to_tell() override;

 private:
  std::string folder_;
  std::optional<Presence> presence_;
  size_t compilers_ = 0;
  std::set<std::string> claimed_;
};

size_t leads_in(const std::string& folder);

}  // namespace lwstune::internal::inline boards

// A run's suites, sources and database as they were at another commit.
#pragma once

#include "analysis/git/past_tree.h"
#include "cli/options.h"

namespace lwstune::cli {

class PastSuite {
 public:
  // `today` has the cases that `work` selects now, and the database's name.
  PastSuite(const std::string& revision, const WorkOptions& work, const internal::Job& today);

  // Its files last as long as this object.
  const internal::PastVersion& version() const { return version_; }
  std::string commit() const { return tree_.commit(); }
  // What a reader of the verdict should know of it.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::string name_then(const std::string& file);
  std::string past_path(const std::string& file);
  void move_absolute_paths(const std::string& suite) const;
  void select(const WorkOptions& work, const internal::Job& today);
  void refuse_if_it_may_hide(const std::string& file) const;
  void check_files(std::vector<std::string> files);

  internal::PastTree tree_;
  internal::PastVersion version_;
  std::vector<std::string> warnings_ = tree_.gaps();
};

}  // namespace lwstune::cli

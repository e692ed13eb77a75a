// The file system as it would be with a checkout at another commit. It lies in a temporary folder:
// the commit's files are written there, and links lead to all that git does not track. So relative
// paths mean what they did, and neither the checkout nor its repository is changed.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/subprocess.h"

namespace lwstune::internal::inline analysis {

class PastTree {
 public:
  // Fails if the checkout at `top` lacks that commit.
  PastTree(std::string top, const std::string& revision);

  // Of 12 digits.
  std::string commit() const { return commit_.substr(0, 12); }
  const std::string& top() const { return top_; }
  std::string past_top() const { return mirror(top_); }

  // Where a folder of today's lies in this tree. From there, ".." stays within the tree.
  std::string enter(const std::string& folder);
  // The same for a file, which need not exist.
  std::string place_of(const std::string& file);

  // Whether a path in this tree leads, by a link or by being absolute, to a file of today's.
  bool leads_out(const std::string& path) const;
  // Whether that file is one that the commit had with other contents.
  bool has_changed(const std::string& path) const;
  // A file of the commit's with the name of this one, which git neither tracks nor ignores. If
  // there is one, this may be a new file that has taken its place. Else empty.
  std::string namesake_of_new_file(const std::string& file) const;
  // What the commit called a file that git sees as renamed. Otherwise its own name.
  std::string former_name(const std::string& file) const;
  // What could not be written, and why.
  const std::vector<std::string>& gaps() const { return gaps_; }

 private:
  void write_files(const std::string& checkout, const std::string& commit);
  void link(const std::filesystem::path& today);
  std::filesystem::path mirror(const std::filesystem::path& today) const;

  std::string top_;
  std::string commit_;
  TemporaryFolder folder_;
  std::string root_;
  std::vector<std::string> gaps_;
  std::map<std::string, std::string> files_by_name_;
  std::set<std::string> new_files_;
};

}  // namespace lwstune::internal::inline analysis

// An application's sources and their headers, in memory, whether they came from files or not.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "spec/source/fingerprint.h"

namespace lwstune::internal::inline spec {

class SourceBundle {
 public:
  // The sources are `texts`, and then `paths`. `headers` come before any file of the same name.
  SourceBundle(const std::vector<std::string>& texts, const std::vector<std::string>& paths,
               const std::map<std::string, std::string>& headers,
               const std::vector<std::string>& include);

  size_t source_count() const { return source_count_; }

  // Each of these is of some of the sources, as one program.
  BuiltProgram analysed(std::span<const size_t> sources, const std::string& options) const;

  // With each header in the place of its #include, so that a driver finds no other file of that
  // name, and a program's text is all that its binary depends on.
  struct Expanded {
    std::string text;
    std::string options;  // for the headers that a macro names, which stay where they are
  };
  Expanded expanded(std::span<const size_t> sources) const;

 private:
  void expand(size_t file, std::vector<size_t>& open, Expanded& program) const;
  std::string options_for_computed_includes() const;

  size_t source_count_;
  std::vector<std::string> folders_;
  std::vector<std::string> names_;  // the sources first
  std::vector<std::string> texts_;
};

}  // namespace lwstune::internal::inline spec

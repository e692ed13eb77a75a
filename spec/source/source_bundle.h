// An application's sources and their headers, in memory, whether they came from files or not.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "spec/source/fingerprint.h"

namespace lwstune::internal::inline spec {

// As the application gives them. The sources are `texts`, and then `paths`.
template <class Text>
struct GivenSources {
  std::vector<Text> texts{};
  std::vector<Text> paths{};
  std::vector<Text> headers{};  // a name, its text, and so on. They hide files of the same name
  std::vector<Text> include{};

  template <class Other>
  GivenSources<Other> as() const {
    const auto all = [](const auto& list) { return std::vector<Other>(list.begin(), list.end()); };
    return {all(texts), all(paths), all(headers), all(include)};
  }
  template <class Other>
  bool equals(const GivenSources<Other>& other) const {
    return std::ranges::equal(texts, other.texts) && std::ranges::equal(paths, other.paths) &&
           std::ranges::equal(headers, other.headers) && std::ranges::equal(include, other.include);
  }
};

class SourceBundle {
 public:
  explicit SourceBundle(const GivenSources<std::string>& given);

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

// An application's sources and their headers, as texts or as files.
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
  std::vector<Text> headers{};  // a name, its text, and so on.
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

  size_t source_count() const { return sources_.size(); }

  // These two are of some of the sources, as one program. The second is for the driver: it has each
  // header that is in memory in the place of its #include.
  BuiltProgram analysed(std::span<const size_t> sources, const std::string& options) const;
  std::string text_of(std::span<const size_t> sources) const;
  // To add to a build's, for the other headers.
  const std::string& options() const { return options_; }
  // The driver reads those itself.
  void require_unchanged() const;

 private:
  std::vector<std::string> sources_;
  std::vector<std::string> compiled_;
  std::vector<std::string> header_names_;  // those in memory first
  std::vector<std::string> header_texts_;
  size_t first_file_ = 0;
  std::string options_;
};

}  // namespace lwstune::internal::inline spec

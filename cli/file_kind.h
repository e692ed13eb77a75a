// Tells lwstune's own files from all others, by their contents.
#pragma once

#include <string>

namespace lwstune::cli {

enum class FileKind {
  kOther,     // such as raw bytes, or another program's results
  kDatabase,  // whole or not
  kSuite,
  kResults,
  kPartialResults,
  kLandscape,
  kT4,
  kReport,
  kAclRows,
  kCHeader,
  kObject,
};

// The results of a run with no cases.
constexpr const char* kNoResults = R"({"context": {}, "benchmarks": []})";

// Of a regular file. An output's kind is given only to what a release of lwstune may have written.
FileKind kind_of_file(const std::string& path);

// "a report of lwstune's".
const char* kind_text(FileKind kind);

}  // namespace lwstune::cli

// The folder that a capture is written to. Only its owner can read what is put there.
#pragma once

#include <map>
#include <set>
#include <string>

namespace lwstune::internal {

class CaptureFolder {
 public:
  // Fails if it holds a suite, unless that is an earlier capture that nobody has edited.
  explicit CaptureFolder(const std::string& path);
  // Removes the files that it made and that the suite does not use.
  ~CaptureFolder();
  CaptureFolder(const CaptureFolder&) = delete;
  CaptureFolder& operator=(const CaptureFolder&) = delete;

  const std::string& path() const { return path_; }
  std::string suite_path() const { return path_ + "/suite.json"; }
  // Where the library writes. It is an absolute path.
  const std::string& incoming() const { return incoming_; }

  // Removes the library's other files, and frees the room that was set aside for the suite.
  void keep_only(const std::set<std::string>& incoming_files);
  // These give a path relative to the suite. Data is padded with zeros to `bytes`.
  std::string add_data(const std::string& incoming_file, int64_t bytes);
  std::string add_source(const std::string& name, std::string_view text);

  // `used` are the suite's files. Returns the bytes of them all.
  int64_t write_suite(std::string_view text, const std::set<std::string>& used);

 private:
  void read_index();
  void write(const std::string& name, std::string_view bytes);

  std::string path_;
  std::string incoming_;
  std::set<std::string> made_;  // by this capture or the one before
  std::set<std::string> used_;
};

}  // namespace lwstune::internal

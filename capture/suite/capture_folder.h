// The folder that a capture is written to. Only its owner can read what is put there.
//
// A capture is made in a hidden folder inside it, and moved out when it is whole.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "base/subprocess.h"

namespace lwstune::internal::inline capture {

class CaptureFolder {
 public:
  // Fails if it holds a suite, unless that is an earlier capture that nobody has edited.
  explicit CaptureFolder(const std::string& path);
  ~CaptureFolder();
  CaptureFolder(const CaptureFolder&) = delete;
  CaptureFolder& operator=(const CaptureFolder&) = delete;

  const std::string& path() const { return path_; }
  std::string suite_path() const { return path_ + "/suite.json"; }
  bool has_capture() const { return file_size(suite_path()) >= 0; }

  // The hidden folder, and the one in it where the library writes. They are absolute paths.
  const std::string& incoming() const { return incoming_; }
  std::string incoming_data() const { return incoming_ + "/data"; }

  // Data files go by their names in incoming_data(). This removes the others, and frees the room
  // that was set aside for the suite.
  void keep_only(const std::set<std::string>& data_files);
  std::string read_data(const std::string& data_file) const;
  std::string add_data(std::string_view bytes);
  // These give a path relative to the suite. Data is padded with zeros to `bytes`.
  std::string data_path(const std::string& data_file, int64_t bytes);
  std::string add_source(const std::string& name, std::string_view text);

  // Replaces the earlier capture. `used` are the suite's files. Returns the bytes of them all.
  int64_t write_suite(std::string_view text, std::set<std::string> used);

 private:
  void read_index();
  void remove_killed_captures() const;

  std::string path_;
  bool is_new_ = false;
  Descriptor lock_;
  std::string incoming_;
  std::string index_;
  std::set<std::string> earlier_;  // the files of the earlier capture
  Descriptor lifeline_;
  std::optional<Subprocess> cleaner_;
};

}  // namespace lwstune::internal::inline capture

// Built programs, kept on disk between an application's starts.
//
// A driver trusts a binary, and may crash on a damaged one or run what it holds. So each file has a
// checksum of its key and its bytes, and counts only if nobody but this user can have written it.
// A file appears whole, by a rename, so processes need no lock. Nothing here fails: any trouble
// with the disk is a miss.
#pragma once

#include <optional>
#include <string>

#include "base/files.h"

namespace lwstune::internal::inline backends {

class BinaryFolder {
 public:
  // Makes the folder if it is not there.
  BinaryFolder(const std::string& path, int64_t most_bytes);

  // `key` is all that the binary was made from and for.
  std::optional<std::string> load(std::string_view key) const;
  void store(std::string_view key, std::string_view binary) const;

 private:
  void evict() const;

  Descriptor folder_;  // so that it cannot be swapped after it was checked
  int64_t most_bytes_;
};

}  // namespace lwstune::internal::inline backends

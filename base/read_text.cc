#include "base/read_text.h"

#include <zlib.h>

#include <memory>

#include "base/error.h"
#include "base/files.h"

namespace lwstune::internal::inline base {

std::string read_text(const std::string& path, int64_t limit, bool* was_packed) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) fail_io(path, "read");
  std::string bytes = read_blocks(path, file_size(path), limit, [&](char* block, size_t size) {
    const int count = gzread(file.get(), block, size);
    int code = Z_OK;
    const std::string_view message = gzerror(file.get(), &code);
    if (code == Z_OK) return count;
    if (code == Z_ERRNO) fail_io(path, "read");
    if (code == Z_MEM_ERROR) throw std::bad_alloc();
    reject("{}: it cannot be unpacked as gzip: {}", path,
           code == Z_BUF_ERROR ? "it is cut short" : message.substr(message.rfind(": ") + 2));
  });
  if (was_packed != nullptr) *was_packed = gzdirect(file.get()) == 0;
  return checked_text(std::move(bytes), path);
}

}  // namespace lwstune::internal::inline base

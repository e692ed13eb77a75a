#include "base/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <climits>
#include <memory>

#include "base/error.h"

namespace lwstune::internal {

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

std::string gunzip(std::string_view bytes, const std::string& name, int64_t limit) {
  if (bytes.size() > UINT_MAX) reject("{}: the file is too large to unpack", name);
  constexpr int kWithGzipHeader = 16 + MAX_WBITS;
  z_stream stream{};
  if (inflateInit2(&stream, kWithGzipHeader) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = bytes.size();

  std::string text;
  std::array<char, 65536> block;
  while (true) {
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR) throw std::bad_alloc();
    if (result != Z_OK && result != Z_STREAM_END) {
      reject("{}: it cannot be unpacked as gzip: {}", name,
             stream.msg != nullptr ? stream.msg : "it is cut short");
    }
    const size_t count = block.size() - stream.avail_out;
    if (std::ssize(text) + static_cast<int64_t>(count) > limit)
      reject("{}: unpacked, the file is larger than the limit of {} bytes", name, limit);
    text.append(block.data(), count);
    if (result == Z_OK) continue;
    // A file may be several streams, one after another.
    if (!is_gzip(bytes.substr(bytes.size() - stream.avail_in))) return text;
    inflateReset(&stream);
  }
}

}  // namespace lwstune::internal

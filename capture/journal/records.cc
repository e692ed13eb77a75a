#include "capture/journal/records.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "capture/journal/archive.h"

namespace lwstune::internal::inline capture {

uint64_t digest(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string hexadecimal(uint64_t value) {
  std::string text;
  for (int shift = 60; shift >= 0; shift -= 4) text += "0123456789abcdef"[value >> shift & 15];
  return text;
}

std::string data_file_name(std::string_view bytes) { return hexadecimal(digest(bytes)) + ".bin"; }

bool ProgramText::is_sound() const {
  for (const SourceFile& file : files) {
    uint64_t last = 0;
    for (const SourceFile::Link& link : file.links) {
      if (link.at < last || link.at > file.text.size() ||
          link.length > file.text.size() - link.at || link.file >= files.size())
        return false;
      last = link.at;
    }
  }
  return true;
}

uint64_t LaunchShape::key() const { return XXH3_64bits(this, sizeof *this) >> 16; }

uint64_t site_key(uint64_t shape_key, uint64_t device_digest) {
  return XXH3_64bits_withSeed(&shape_key, sizeof shape_key, device_digest);
}

uint64_t digest(const DeviceNames& device) { return digest(to_bytes(device)); }

}  // namespace lwstune::internal::inline capture

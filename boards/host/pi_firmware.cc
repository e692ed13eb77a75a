#include "boards/host/pi_firmware.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <utility>

#include "base/sysfs.h"

namespace lwstune::internal::inline boards {
namespace {

// Bits 0 to 3 are under-voltage, a capped clock, throttling, and the soft temperature limit. Bits
// 16 to 19 say that each has occurred, and stay set until they are cleared.
constexpr uint32_t kUnderVoltage = 0x1;
constexpr uint32_t kNowFlags = 0xf;
constexpr int kOccurredShift = 16;

// The bus's name depends on the model and the kernel: soc, or soc@107c000000, or there is none.
std::string find_flags_file(const std::string& sysfs) {
  namespace fs = std::filesystem;
  std::error_code missing;
  for (const auto& bus : fs::directory_iterator(sysfs + "/devices/platform", missing)) {
    if (fs::exists(bus.path() / "get_throttled", missing)) return bus.path() / "get_throttled";
    for (const auto& device : fs::directory_iterator(bus.path(), missing)) {
      const fs::path file = device.path() / "get_throttled";
      if (device.path().string().ends_with("firmware") && fs::exists(file, missing)) return file;
    }
  }
  return "";
}

}  // namespace

PiFirmware::PiFirmware(const std::string& sysfs) : flags_file_(find_flags_file(sysfs)) {
  for (const std::string& monitor : sysfs_numbered(sysfs + "/class/hwmon", "hwmon")) {
    if (sysfs_text(monitor + "/name") == "rpi_volt")
      voltage_alarm_file_ = monitor + "/in0_lcrit_alarm";
  }
  last_flags_ = read_flags();
}

uint32_t PiFirmware::read_flags() const {
  if (flags_file_.empty()) return sysfs_number(voltage_alarm_file_) > 0 ? kUnderVoltage : 0;
  uint32_t flags = 0;
  std::ifstream file(flags_file_);
  return file >> std::hex >> flags ? flags : last_flags_ & ~kNowFlags;
}

bool PiFirmware::throttled() {
  const uint32_t flags = read_flags();
  const uint32_t newly_set = flags & ~std::exchange(last_flags_, flags);
  return ((flags | newly_set >> kOccurredShift) & kNowFlags) != 0;
}

std::optional<std::string> PiFirmware::warning() const {
  const uint32_t flags = read_flags();
  const uint32_t now = flags & kNowFlags;
  const uint32_t causes = now != 0 ? now : flags >> kOccurredShift & kNowFlags;
  if (causes == 0) return std::nullopt;
  return fmt::format(
      "the firmware {}; {}",
      now != 0 ? "is throttling this board" : "lowered this board's clocks before this run",
      (causes & kUnderVoltage) != 0 ? "it reports under-voltage, so check the power supply"
                                    : "check its cooling");
}

}  // namespace lwstune::internal::inline boards

// One launch's arguments, read back before and after it by commands in the program's own queue.
#pragma once

#include <memory>

#include "capture/library/kernels.h"
#include "capture/library/sites.h"

namespace lwstune::internal::inline capture {

// The driver writes into it until it is_ready(), so it must live that long.
class Snapshot {
 public:
  Snapshot(const Enqueue& launch, const KnownSite& site);

  // Between these two the launch is enqueued. Neither waits.
  void read_before(const Enqueue& launch);
  void read_after();
  // The first reason counts.
  void give_up(const std::string& reason);

  bool is_ready();
  // Writes the data and the record, or else the reason.
  void store();

 private:
  struct Memory {
    size_t arg;
    cl_mem handle;
    std::unique_ptr<char[]> before;
    std::unique_ptr<char[]> after;
  };

  void describe(const Kernel& kernel);
  void describe_memory(const Kernel& kernel, size_t index);
  bool succeeds(cl_int code);
  void barrier();
  void read(const Memory& memory, char* into, cl_uint wait_count, const cl_event* wait_list);
  void write_data();

  cl_command_queue queue_;
  Tally& tally_;
  CapturedLaunch record_;
  std::vector<Memory> memories_;
  std::vector<cl_event> events_;
};

bool is_out_of_order(cl_command_queue queue);

}  // namespace lwstune::internal::inline capture

// Gives each run of a program the same input, on every descriptor that it inherits for reading.
#pragma once

#include <list>
#include <thread>

#include "base/error.h"
#include "base/files.h"

namespace lwstune::internal::inline capture {

// A file is rewound. A pipe or a socket is replaced by a new pipe, which is fed what earlier runs
// were fed, and then more as it is read: the writer may never end. A terminal is left alone.
class RepeatedInput {
 public:
  RepeatedInput();

  // Calls `run` with this process's descriptors set up. Fails afterwards if an input was cut short.
  void with_input(const std::function<void()>& run);

 private:
  struct Stream {
    int number;  // by which the program knows it
    Descriptor source;
    std::string recorded{};
    bool has_ended = false;
    Status status{};
  };
  static void feed(Stream& stream, const Descriptor& pipe, const std::stop_token& stop);

  std::vector<std::pair<int, off_t>> files_;
  std::list<Stream> streams_;
};

}  // namespace lwstune::internal::inline capture

// What the command line asks for.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gossamer::bench {

enum class Values { f32, f64, c32, c64 };

inline const char* name_of(Values values) {
  constexpr const char* kNames[] = {"f32", "f64", "c32", "c64"};
  return kNames[static_cast<int>(values)];
}

struct Options {
  std::vector<std::string> files;
  std::vector<std::string> operations;  ///< empty means all
  std::vector<std::string> matrices;    ///< empty means all
  std::vector<std::string> kernels;     ///< each is forced and timed, beside the default
  std::string suite = "first";
  std::string field;  ///< the folder of the field suite, if that is the one
  std::optional<Values> values;
  int index_bits = 32;
  int threads = 0;
  double scale = 1;
  bool repeat = false;
  bool no_baseline = false;
  bool quick = false;

  bool second_suite() const { return suite == "second"; }
};

}  // namespace gossamer::bench

// The language of cell-wise algebra, such as "X - m * (X != 0)".
// docs/reference/expressions.md defines it.
#pragma once

// A missing file is the only error at which a compiler stops.
#if __cplusplus <= 201703L
#include "Gossamer needs C++20: compile with -std=c++20"
#endif

#include <concepts>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace gossamer {

namespace expr {
struct Tree;
}

/// The binary operators. Their numbers are SystemDS's opcodes.
enum class Operator {
  add,
  subtract,
  multiply,
  divide,
  power,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  min,
  max,
  logical_and,
  logical_or,
  one_minus_product,  ///< 1 - x * y
  minus_nonzero,      ///< x - y, but 0 where x is 0
  modulo,             ///< %%, with the sign of y
  floor_divide,       ///< %/%
};

/// An expression that is parsed once, to be evaluated on operands of any type, shape and storage.
/// Copies are cheap, and threads may share one.
class Expression {
 public:
  static constexpr std::size_t kMaxLength = 10'000;  ///< characters
  static constexpr int kMaxNesting = 100;            ///< brackets, calls, signs and powers within each other
  static constexpr int kMaxOperations = 1'000;

  /// Throws InvalidArgument, which points at the column of a syntax error.
  template <std::convertible_to<std::string_view> Text>
  Expression(const Text& text) : tree_(parse(text)) {}

  /// The names that need operands, in the order of their first use.
  std::vector<std::string> names() const;
  /// In a standard spelling, which parses to the same expression.
  std::string text() const;

  /// The outermost operator or function, such as "+", "%*%" or "rowSums". Empty for a name or a number.
  std::string_view operation() const;
  /// What operation() applies to.
  std::vector<Expression> arguments() const;

  /// For the library's own layers; not part of the stable API.
  const expr::Tree& tree() const { return *tree_; }

 private:
  explicit Expression(std::shared_ptr<const expr::Tree> tree) : tree_(std::move(tree)) {}
  static std::shared_ptr<const expr::Tree> parse(std::string_view text);

  std::shared_ptr<const expr::Tree> tree_;
};

}  // namespace gossamer

#include "io/line_scanner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <type_traits>

#include "io/byte_source.hpp"

namespace gossamer::io {
namespace {

[[noreturn]] void refuse_word(const char* what, std::string_view word, std::string_view fault) {
  const bool has_comma = word.find_first_of(",;") != std::string_view::npos;
  throw BadLine{
      fmt::format("the {} {} {}{}", what, excerpt(word), fault,
                  has_comma ? " (separate numbers with spaces, and write decimals with a point)" : "")};
}

/// Respells a leading plus and Fortran's exponents, 1.5D+03 and 1.5+103, for from_chars.
std::string standard_spelling(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  std::string text(word);
  const std::size_t exponent = text.find_first_not_of("0123456789.", 1);
  if (exponent == std::string::npos) return text;
  const char mark = text[exponent];
  if (mark == 'D' || mark == 'd') text[exponent] = 'e';
  // Fortran drops the letter only to make space for a third digit.
  if ((mark == '+' || mark == '-') && text.size() == exponent + 4 && text.find('.') < exponent) {
    return fmt::format("{}e{}", word.substr(0, exponent), word.substr(exponent));
  }
  return text;
}

template <class Real>
Real parse_real(std::string_view word, const char* what) {
  const std::string text = standard_spelling(word);
  Real value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (end != text.data() + text.size() || error == std::errc::invalid_argument) {
    refuse_word(what, word, "is not a number");
  }
  if (error == std::errc()) return value;

  // from_chars does not say which end of the range was passed.
  static const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  if constexpr (std::is_same_v<Real, float>) {
    value = strtof_l(text.c_str(), nullptr, c_locale);
  } else {
    value = strtod_l(text.c_str(), nullptr, c_locale);
  }
  if (std::isinf(value)) {
    refuse_word(what, word,
                std::is_same_v<Real, float> ? "is too large for float" : "is too large for double");
  }
  return value;
}

bool is_whole(double value) {
  return std::isfinite(value) && value == std::trunc(value);
}

/// Those of a number in its standard spelling, from the first to the last that is not 0.
std::string significant_digits(std::string text) {
  text.resize(std::min(text.find_first_of("eE"), text.size()));
  std::erase_if(text, [](char c) { return c == '-' || c == '.'; });
  text.erase(text.find_last_not_of('0') + 1);
  return text.erase(0, text.find_first_not_of('0'));
}

/// `value` is whole, and the nearest to `word`, so the two are equal if their digits are.
template <class Real>
bool equals(Real value, std::string_view word) {
  char text[320];  // The largest double has 309 digits.
  char* const end = std::to_chars(text, std::end(text), value, std::chars_format::fixed, 0).ptr;
  return significant_digits({text, end}) == significant_digits(standard_spelling(word));
}

}  // namespace

std::string excerpt(std::string_view text) {
  constexpr std::size_t kShownBytes = 40;
  std::string shown = "\"";
  for (const char c : text.substr(0, kShownBytes)) {
    shown +=
        c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return shown + (text.size() > kShownBytes ? "...\"" : "\"");
}

std::string_view LineScanner::word() {
  skip_blanks();
  const char* first = next_;
  while (!ends_word(*next_)) ++next_;
  return {first, static_cast<std::size_t>(next_ - first)};
}

std::string_view LineScanner::required_word(const char* what) {
  const std::string_view text = word();
  if (text.empty()) throw BadLine{fmt::format("the {} is missing", what)};
  return text;
}

std::int64_t LineScanner::unusual_count(const char* what) {
  const std::string_view text = required_word(what);
  std::int64_t exact = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), exact);
  if (error == std::errc() && end == text.data() + text.size() && exact >= 0) return exact;

  // Programs that keep indices in floating-point arrays write 3.0 or 3.000000e+00.
  const auto value = parse_real<double>(text, what);
  if (!is_whole(value)) refuse_word(what, text, "is not a whole number");
  if (value < 0) refuse_word(what, text, "is negative");
  if (value >= 0x1p53) refuse_word(what, text, "is too large");
  return static_cast<std::int64_t>(value);
}

template <class Real>
Real LineScanner::unusual_real(const char* what) {
  return parse_real<Real>(required_word(what), what);
}

template <class Real>
Real LineScanner::unusual_integer(const char* what) {
  const std::string_view text = required_word(what);
  const auto value = parse_real<Real>(text, what);
  if (is_whole(value) && equals(value, text)) return value;
  const auto wide = parse_real<double>(text, what);
  if (!is_whole(wide) || (std::abs(wide) < 0x1p53 && !equals(wide, text))) {
    refuse_word(what, text, "is not an integer, as the banner says it is");
  }
  refuse_word(what, text,
              equals(wide, text) ? "cannot be held exactly in a float; read the file as double (float64)"
                                 : "cannot be held exactly in a double; to have it rounded, change the "
                                   "banner's field to real");
}

template float LineScanner::unusual_real(const char*);
template double LineScanner::unusual_real(const char*);
template float LineScanner::unusual_integer(const char*);
template double LineScanner::unusual_integer(const char*);

}  // namespace gossamer::io

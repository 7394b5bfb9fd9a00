#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace halostep {

/// A whole number of any size.
class BigInteger {
 public:
  BigInteger(std::int64_t value = 0);
  /// From decimal digits, with or without a minus sign. Throws an input error for any other text.
  static BigInteger parse(std::string_view text);
  static BigInteger power(std::int64_t base, int exponent);

  [[nodiscard]] std::string text() const;
  [[nodiscard]] double approximate() const;
  /// The nearest number that has 64 bits.
  [[nodiscard]] std::int64_t clamped() const;
  /// The binary digits of its magnitude; 0 has none.
  [[nodiscard]] int bit_width() const;

  BigInteger operator+(const BigInteger& other) const;
  BigInteger operator-(const BigInteger& other) const;
  BigInteger operator*(const BigInteger& other) const;
  std::strong_ordering operator<=>(const BigInteger& other) const;
  bool operator==(const BigInteger& other) const { return std::is_eq(*this <=> other); }

 private:
  struct Digits;
  explicit BigInteger(Digits digits);

  std::shared_ptr<const Digits> digits_;
};

}  // namespace halostep

#include <gtest/gtest.h>

#include <halostep/core/detail/cublas.hpp>

namespace halostep::test {
namespace {

TEST(Cublas, LoadsWithAllItsCallsAlsoWithoutAGpu) {
  EXPECT_STREQ(cublas::library().status_text(CUBLAS_STATUS_SUCCESS), "CUBLAS_STATUS_SUCCESS");
}

}  // namespace
}  // namespace halostep::test

#pragma once

#include <memory>
#include <string>

#include <cublas_v2.h>

#include <halostep/core/device.hpp>
#include <halostep/core/error.hpp>

namespace halostep::cublas {

using Handle = std::unique_ptr<cublasContext, decltype(&cublasDestroy)>;

inline void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw machine_error(std::string("cuBLAS failed: ") + cublasGetStatusString(status));
}

/// A handle whose calls are queued on the device's stream.
inline Handle make_handle(const Device& device) {
  cublasHandle_t created = nullptr;
  check(cublasCreate(&created));
  Handle handle(created, cublasDestroy);
  check(cublasSetStream(created, device.stream()));
  return handle;
}

}  // namespace halostep::cublas

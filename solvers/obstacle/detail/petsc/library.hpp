#pragma once
// PETSc behind plain C++: failures throw, and objects free themselves.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <petscdmda.h>
#include <petscsnes.h>

#include <halostep/core/device.hpp>

namespace halostep::obstacle::petsc {

static_assert(std::is_same_v<PetscScalar, double>, "halostep needs a PETSc with real doubles");

// PETSc's own algebraic multigrid cannot follow a system whose size changes.
#ifdef PETSC_HAVE_HYPRE
inline constexpr const char* algebraic_preconditioner = "hypre";
#else
inline constexpr const char* algebraic_preconditioner = "bjacobi";
#endif

/// The monitor measures a stall in sweeps. A Newton step moves a free boundary by about a node, as
/// a few sweeps do.
inline constexpr int sweeps_per_newton_step = 10;

/// Throws a machine error if PETSc ran out of memory, and an input error for any other failure.
void check(PetscErrorCode code);

/// Owns a PETSc object, and converts to its handle.
template <class T, PetscErrorCode (*Destroy)(T*)>
class Owned {
 public:
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { Destroy(&object_); }

  /// Where a call that creates the object puts it.
  T* slot() { return &object_; }
  operator T() const { return object_; }

 private:
  T object_ = nullptr;
};

using Vector = Owned<Vec, VecDestroy>;
using Matrix = Owned<Mat, MatDestroy>;

/// This rank's entries of a vector, while it lives. `Value` is const to read them.
template <class Value>
class Entries {
 public:
  explicit Entries(Vec vector) : vector_(vector) {
    if constexpr (std::is_const_v<Value>) {
      check(VecGetArrayRead(vector, &data_));
    } else {
      check(VecGetArray(vector, &data_));
    }
  }
  Entries(const Entries&) = delete;
  Entries& operator=(const Entries&) = delete;
  ~Entries() {
    if constexpr (std::is_const_v<Value>) {
      VecRestoreArrayRead(vector_, &data_);
    } else {
      VecRestoreArray(vector_, &data_);
    }
  }

  [[nodiscard]] Value* data() const { return data_; }

 private:
  Vec vector_;
  Value* data_ = nullptr;
};

/// A PETSc or hypre that was built with CUDA selects a GPU of its own when it first needs one, and
/// that is GPU 0 on every rank. This selects the rank's GPU again, at the latest when it ends.
class GpuSelection {
 public:
  explicit GpuSelection(const Device& device);
  GpuSelection(const GpuSelection&) = delete;
  GpuSelection& operator=(const GpuSelection&) = delete;
  ~GpuSelection();

  void restore() const;

 private:
  std::optional<int> index_;  ///< none on a CPU
};

/// Keeps PETSc running, unless the program has started it itself, and holds one solver's options.
class Session {
 public:
  explicit Session(const std::string& options);

  /// While it lives, PETSc reads these options, and leaves its errors to `check`.
  class Scope {
   public:
    explicit Scope(const Session& session);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();
  };

 private:
  std::shared_ptr<void> running_;
  Owned<PetscOptions, PetscOptionsDestroy> options_;
};

}  // namespace halostep::obstacle::petsc

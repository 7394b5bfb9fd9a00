# shellcheck shell=bash
# How every template starts halostep. SLURM runs a copy of a template, which therefore asks squeue
# where it came from to find this file.

templates=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=slurm/site.sh
source "$templates/site.sh"
load_modules
set -euo pipefail
[[ -n $program ]] ||
  program=$(PATH=$PATH:$templates/../../../bin:$templates/../build/bin command -v halostep) ||
  { echo "halostep: the program was not found; name it in $templates/site.sh" >&2 && exit 2; }

# Not every srun inherits --cpus-per-task, and an unbound mpirun would take all of a node's cores.
export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}
export OMP_NUM_THREADS=$SRUN_CPUS_PER_TASK

export is_cancelled=false

# Usage: launch RANKS ARGUMENTS. Returns halostep's exit code.
launch() {
  local ranks=$1 command child code
  shift
  read -ra command <<<"$launcher"
  if [[ ${command[0]} == *srun ]] && ((ranks < SLURM_NTASKS)); then
    command+=("--nodes=$(((ranks * SLURM_JOB_NUM_NODES + SLURM_NTASKS - 1) / SLURM_NTASKS))")
  fi
  "${command[@]}" -n "$ranks" "$program" "$@" &
  child=$!
  # SLURM's early warning goes to this shell alone, since it would never reach mpirun's ranks.
  trap 'kill -USR1 "$child" || true' USR1
  trap 'is_cancelled=true' TERM # the ranks get it too, and this shell must outlast them
  while :; do # a signal ends a wait early
    wait "$child" && code=0 || code=$?
    ((code > 128)) && kill -0 "$child" 2>/dev/null || return "$code"
  done
}

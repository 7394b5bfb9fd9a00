#!/usr/bin/env bash
# A run that outlasts the time limit. Shortly before it, the job writes a checkpoint and queues itself
# again, until it is done. After a pre-emption or a failed node, it goes on from its last checkpoint.
#
#   slurm/submit slurm/long.sbatch obstacle --config examples/plume.ini --steps 1e6 -o plume.h5
#
# The checkpoint is checkpoint-JOB.h5. To take up an earlier job's, submit with CHECKPOINT=FILE set.
# The signal must leave time to write it, and --time must be well above those 300 s.
#
#SBATCH --job-name=halostep-long --time=04:00:00 --signal=B:USR1@300 --requeue --open-mode=append
#SBATCH --nodes=1 --ntasks-per-node=4 --gpus-per-node=4 --cpus-per-task=4
script=$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%o)
# shellcheck source=slurm/launch.sh
source "$(dirname "${script%%.sbatch*}")/launch.sh" || exit

# On SIGTERM, Open MPI's mpirun waits twice this long before it kills the ranks. SLURM usually waits 30 s.
export OMPI_MCA_odls_base_sigkill_timeout=${OMPI_MCA_odls_base_sigkill_timeout:-14}

code=0
launch "$SLURM_NTASKS" "$@" --checkpoint "${CHECKPOINT:-checkpoint-$SLURM_JOB_ID.h5}" --resume || code=$?
if ((code == 75)) && ! $is_cancelled; then scontrol requeue "$SLURM_JOB_ID"; fi
exit "$code"

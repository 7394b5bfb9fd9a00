#!/usr/bin/env bash
# Solves an obstacle problem with one rank for each GPU. Every argument goes to halostep:
#
#   sbatch slurm/obstacle.sbatch --config examples/dome.ini --grid 1025 -o dome.h5
#
#SBATCH --job-name=halostep
#
# ---- Site settings ------------------------------------------------------------------------------
# Keep the tasks and the GPUs of a node equal. --gpus-per-task would hide each rank's GPU from its
# neighbours, and halos would then go through the host.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=4
#SBATCH --time=00:30:00
##SBATCH --partition=gpu
##SBATCH --account=my-project
set -euo pipefail
# module load openmpi cuda hdf5
program=${HALOSTEP:-build/bin/halostep}
mpi_plugin=pmix # "srun --mpi=list" shows what this site has
# -------------------------------------------------------------------------------------------------

# srun does not inherit --cpus-per-task in every version of SLURM.
srun --mpi="$mpi_plugin" --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" "$program" obstacle "$@"
